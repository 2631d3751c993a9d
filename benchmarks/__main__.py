"""Times t2sql beside its peers, and prints Markdown tables: `python -m benchmarks`."""

import argparse
import compileall
import os
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import t2sql
from benchmarks import real, scale, subjects
from benchmarks.cold import cold_commands
from benchmarks.corpus import many_checks
from benchmarks.features import by_interface
from benchmarks.tables import Row
from benchmarks.warm import further_questions

SUBJECTS = {"example": subjects.example, "large": subjects.large}
GROWTH = {
    "scale": [scale.project_size, scale.question_count, scale.log_size],
    "huge": [scale.huge_project],
    "rows": [scale.many_rows],
}
PARTS = (*SUBJECTS, *GROWTH)


def rows(given: argparse.Namespace, folder: Path, rounds: int) -> Iterator[Row]:
    for project in given.compiled:
        yield from real.model_checks(project, folder, given.dblect, rounds)
    if given.built:
        yield from real.cold_run(*given.built, folder, rounds)
    if given.corpus:
        yield from many_checks(*given.corpus, rounds)
    for part in given.only:
        if part in SUBJECTS:
            subject = SUBJECTS[part](folder)
            yield from (cold := list(cold_commands(subject, rounds)))
            yield from further_questions(subject, cold[0].theirs)
            yield from by_interface(subject, rounds)
        for measure in GROWTH.get(part, ()):
            yield from measure(folder, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "t2sql-benchmarks"))
    parser.add_argument("--corpus", nargs=2, type=Path, metavar=("PROJECT", "SQL_FOLDER"))
    parser.add_argument("--compiled", type=Path, nargs="+", default=(), metavar="PROJECT")
    parser.add_argument("--built", nargs=2, type=Path, metavar=("PROJECT", "SQL_FILE"))
    parser.add_argument("--dblect", help="Its executable. It needs Python 3.13, so it is no dev dependency.")
    given = parser.parse_args()
    folder = given.folder.resolve()
    os.environ |= {"DO_NOT_TRACK": "1", "T2SQL_CACHE_DIR": str(folder / "cache")}
    # An installer compiles the peers' bytecode, but not a checkout's.
    compileall.compile_dir(Path(t2sql.__file__).parent, quiet=1)
    tables, started = defaultdict(list), time.monotonic()
    for row in rows(given, folder, given.rounds):
        print(f"{time.monotonic() - started:4.0f} s {row}", file=sys.stderr)
        tables[row.HEADER].append(row)
    for header, table in tables.items():
        print(header, *table, "", sep="\n")


main()
