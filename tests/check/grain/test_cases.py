"""The verdicts, probes and fixes of `cases.txt`. DuckDB runs every query and every fix."""

from pathlib import Path

import pytest

from tests.check.grain import depot


def read_cases():
    cases = []
    for number, line in enumerate(Path(__file__).with_name("cases.txt").read_text("utf-8").splitlines(), 1):
        label, _, sql = line.partition(": ")
        if label == "fix":
            cases[-1][-1] = sql
        elif line and not line.startswith("#"):
            cases.append([number, label, sql, None])
    return [pytest.param(*case[1:], id=f"line{case[0]}") for case in cases]


def as_set(rows):
    numbers = [[round(float(cell), 6) if hasattr(cell, "real") else cell for cell in row] for row in rows]
    return sorted(numbers, key=repr)


@pytest.mark.parametrize(("label", "sql", "right"), read_cases())
def test_case(label, sql, right):
    checker = depot.checker()
    names = [column[0] for column in depot.database().execute(sql).description]
    report = checker.check(sql)
    if label.startswith("probed-"):
        assert report.verdict == "unproven", report.findings
        report = checker.check(sql, probe=depot.rows)
    assert report.verdict == label.removeprefix("probed-"), report.findings
    if right == "none":
        assert report.fix is None
    elif right:
        assert report.fix
        assert as_set(depot.rows(checker.check(report.fix).sql)) == as_set(depot.rows(right)), report.fix
    if report.fix:
        assert "sum(distinct" not in report.fix.lower().split(' as "')[0]
        fixed = depot.database().execute(checker.check(report.fix).sql).description
        assert len(fixed) == len(names)
