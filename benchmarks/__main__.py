"""Times t2sql beside its peers, and prints a Markdown table: `python -m benchmarks`."""

import argparse
import compileall
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import t2sql
from benchmarks import projects, real, scale
from benchmarks.cold import Subject, cold_commands
from benchmarks.corpus import many_checks
from benchmarks.timing import HEADER, Row
from benchmarks.warm import further_questions

PARTS = ("example", "large", "rows", "scale", "huge")

EXAMPLE_SQL = """select c.country, sum(o.order_total) as revenue from {{ ref('orders') }} o
left join {{ ref('customers') }} c on c.customer_id = o.customer_id where o.order_id > {n} group by 1"""
LARGE_SQL = """select s.region, sum(e.amount) as takings from {{ ref('amber_anchor_events') }} e
left join {{ ref('amber_anchor_sites') }} s using (amber_anchor_site_id) where e.amount > {n} group by 1"""


def rows(part: str, folder: Path, rounds: int) -> Iterator[Row]:
    if part == "rows":
        yield from scale.many_rows(folder, rounds)
    elif part == "huge":
        yield from scale.huge_project(folder)
    elif part == "scale":
        for measure in (scale.project_size, scale.question_count, scale.log_size):
            yield from measure(folder, rounds)
    else:
        subject = (
            Subject("example", projects.example(folder), "revenue", "customer__country", EXAMPLE_SQL, 2.5)
            if part == "example"
            else Subject(
                "2,000 models",
                projects.large(folder),
                "amber_anchor_takings",
                "amber_anchor_site__region",
                LARGE_SQL,
                5,
            )
        )
        yield from cold_commands(subject, rounds)
        yield from further_questions(subject, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "t2sql-benchmarks"))
    parser.add_argument("--corpus", nargs=2, type=Path, metavar=("PROJECT", "SQL_FOLDER"))
    parser.add_argument("--compiled", type=Path, nargs="+", default=(), metavar="PROJECT")
    parser.add_argument("--built", nargs=2, type=Path, metavar=("PROJECT", "SQL_FILE"))
    parser.add_argument(
        "--dblect", help="Its executable. It needs Python 3.13, so it is not a dev dependency."
    )
    given = parser.parse_args()
    folder = given.folder.resolve()
    os.environ |= {"DO_NOT_TRACK": "1", "T2SQL_CACHE_DIR": str(folder / "cache")}
    # An installer compiles the peers' bytecode, but not a checkout's.
    compileall.compile_dir(Path(t2sql.__file__).parent, quiet=1)
    print(HEADER)
    if given.corpus:
        print(many_checks(*given.corpus, given.rounds), flush=True)
    for project in given.compiled:
        for row in real.model_checks(project, folder, given.dblect, given.rounds):
            print(row, flush=True)
    if given.built:
        print(real.cold_run(*given.built, folder, given.rounds), flush=True)
    for part in given.only:
        for row in rows(part, folder, given.rounds):
            print(row, flush=True)


main()
