"""Each model is analysed once, and one that can't be costs no other its result."""

from dataclasses import replace
from itertools import permutations

import pytest

from t2sql.catalog.types import Model
from t2sql.check import model_prover
from t2sql.check.grain.models import models
from t2sql.check.model_prover import ModelProver
from t2sql.files import Cache
from tests.check.grain import depot

LINE = {
    "paid": ("select order_id, sum(amount) as paid from receipts group by 1", "receipts"),
    "joined": ("select order_id, total, paid from orders left join paid using (order_id)", "orders paid"),
    "summed": ("select sum(total) as total from joined", "joined"),
}


def catalog_of(made=LINE, folder=None, **edits):
    tables = [depot.table(name, columns, keys) for name, (columns, keys, _) in depot.TABLES.items()]
    derived = [
        Model(name, relation=name, sql=edits.get(name, sql), parents=tuple(parents.split()))
        for name, (sql, parents) in made.items()
    ]
    return replace(depot.catalog_of([*tables, *derived]), cache=Cache(folder))


@pytest.fixture
def analysed(monkeypatch):
    names, real = [], models.Analysis
    monkeypatch.setattr(
        models, "Analysis", lambda model, *rest: names.append(model.name) or real(model, *rest)
    )
    return names


def test_an_edit_repeats_only_the_work_that_it_bears_on(tmp_path, analysed):
    def work(**edits):
        analysed.clear()
        proofs = ModelProver(catalog_of(folder=tmp_path, **edits)).prove_all(LINE)
        return proofs["summed"].report.verdict, analysed[:]

    assert work() == ("safe", [*LINE])
    assert work() == ("safe", [])
    assert work(paid="-- What was paid.\n" + LINE["paid"][0]) == ("safe", ["paid"])
    assert work(paid=LINE["paid"][0] + ", method") == ("unsafe", [*LINE])
    assert work() == ("safe", [])


def test_the_time_of_a_dbt_run_is_no_edit(tmp_path, analysed):
    for moment in ("2024-01-01 10:00:00.123456+00:00", "2024-02-02 11:00:00.654321+00:00"):
        ModelProver(catalog_of(folder=tmp_path, summed=f"select '{moment}' as at from joined")).prove(
            "summed"
        )
    assert analysed.count("summed") == 1


def test_a_change_to_a_model_that_is_named_without_ref_is_seen(tmp_path):
    made = LINE | {"joined": (LINE["joined"][0], "orders")}
    verdicts = [
        ModelProver(catalog_of(made, tmp_path, paid=LINE["paid"][0] + more)).prove("summed").report.verdict
        for more in ("", ", method")
    ]
    assert verdicts == ["safe", "unsafe"]


def test_a_model_that_fails_is_opaque_whatever_was_asked_before(monkeypatch):
    real = models.Analysis
    monkeypatch.setattr(models, "Analysis", lambda it, *rest: [][0] if it.name == "paid" else real(it, *rest))
    queries = ("select sum(paid) from paid", "select sum(total) from joined", "select sum(total) from orders")
    for order in permutations(queries):
        checker = depot.checker_of(catalog_of())
        verdicts = {sql: checker.check(sql).verdict for sql in order}
        assert [verdicts[sql] for sql in queries] == ["unproven", "unproven", "safe"]
    report = checker.model_prover.prove("paid").report
    assert [(each.code, each.severity) for each in report.findings] == [("opaque-model", "warning")]


@pytest.mark.parametrize("parents", [True, False])
@pytest.mark.parametrize("order", ["ab", "ba"])
def test_models_that_read_each_other_are_opaque(order, parents):
    made = {"a": ("select 1 as x from b", "b" * parents), "b": ("select 1 as x from a", "a" * parents)}
    proofs = ModelProver(catalog_of(made)).prove_all(order)
    assert all("reads itself" in proof.opaque for proof in proofs.values())


def test_a_union_that_dbt_compiled_too_early_does_not_make_its_children_invalid():
    catalog = catalog_of(paid="select cast('receipts' as text) as _dbt_source_relation from receipts")
    proofs = ModelProver(catalog).prove_all(LINE)
    assert "before its parents were built" in proofs["paid"].opaque
    assert proofs["joined"].report.verdict == "safe"


def test_workers_give_the_same_proofs(tmp_path, monkeypatch, analysed):
    made = {f"{name}_{n}": (sql, parents) for n in range(3) for name, (sql, parents) in LINE.items()} | LINE
    alone = ModelProver(catalog_of(made)).prove_all(made)
    analysed.clear()
    monkeypatch.setattr(model_prover, "_MANY", 1)
    monkeypatch.setattr(model_prover, "worker_count", lambda: 2)
    assert ModelProver(catalog_of(made, tmp_path)).prove_all(made) == alone
    assert len(analysed) == 1
