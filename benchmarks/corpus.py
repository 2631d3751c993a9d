"""Many queries checked in one process, beside grainguard with the same keys and columns."""

from collections.abc import Iterator
from pathlib import Path

from grainguard import Analyzer, FactStore

import t2sql
from benchmarks.tables import Compared
from benchmarks.timing import medians


def many_checks(root: Path, queries: Path, rounds: int) -> Iterator[Compared]:
    texts = [path.read_text("utf-8") for path in sorted(queries.glob("*.sql"))]
    catalog = t2sql.load(root).workspace.catalog
    facts = FactStore()
    for model in catalog.models.values():
        facts.add_columns(model.name, model.columns)
        for key in model.keys:
            facts.add_key(model.name, key.columns)

    # Each round starts from nothing but the declarations.
    def ours(_: int) -> None:
        checker = t2sql.load(root).workspace.checker
        for sql in texts:
            checker.check(sql)

    def theirs(_: int) -> None:
        analyzer = Analyzer(facts, dialect=catalog.dialect)
        for sql in texts:
            analyzer.analyze_sql(sql)

    own, peer = medians(3 * rounds, ours, theirs)
    yield Compared(f"checking {len(texts)} queries in one process", own, "grainguard", peer, 1)
