from dataclasses import replace

import pytest

from t2sql.catalog.types import Column, Join, Measure, Metric, SavedQuery
from t2sql.check import sensitivity
from t2sql.check.lineage import column_lineage
from t2sql.errors import SetupError
from t2sql.files import Cache
from t2sql.settings import AccessRules, Role, load_settings
from tests.check.sample import PII, SAMPLE, catalog_of, checker_of, codes, model

PEOPLE = model("people", "id email! city")


def child(sql, columns="", name="child", parents=("people",), **fields):
    return model(name, columns, sql=sql, parents=parents, columns_complete=bool(columns), **fields)


def hidden_among(names, *models, of="child"):
    access = checker_of(catalog_of(*models)).access
    return " ".join(name for name in names.split() if access.labels_hiding(of, name))


@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize(
    ("sql", "hidden"),
    [
        ("select email as a, city as b from db.main.people", "a"),
        ("select md5(email) as a, split_part(email, '@', 2) as b from db.main.people", "a b"),
        ("select count(email) as a, count(distinct email) as b from db.main.people", ""),
        ("select max(email) as a, count(*) as b from db.main.people where email <> ''", "a"),
        ("select id as a, sum(id) over (partition by email) as b from db.main.people", ""),
        ("select id as a, lag(email) over (order by id) as b from db.main.people", "b"),
        ("with p as (select * from db.main.people) select id as a, p as b from p", "b"),
        ("select 1 as a, (select max(email) from db.main.people) as b", "b"),
        ("select '' as a, '' as b union all select city, email from db.main.people", "b"),
        ("select x as a, id as b from db.main.people, unnest([email]) u(x)", "a"),
        ("select email as a, upper(a) as b from db.main.people", "a b"),
        ("select * exclude (city) rename (email as b, id as a) from db.main.people", "b"),
        ("select id as a, email as b from somewhere.else_entirely", "a b"),
        ("this is not sql", "a b"),
        (None, "a b"),
    ],
)
def test_sensitivity_follows_values(sql, hidden, complete):
    assert hidden_among("a b", PEOPLE, child(sql, "a b" * complete)) == hidden


def test_a_column_that_the_sql_does_not_name_may_hold_any_that_it_leaves_unnamed():
    copy = child("select id, lower(email) from db.main.people", "id lower(email)")
    assert hidden_among("id lower(email)", PEOPLE, copy) == "lower(email)"


def test_labels_pass_through_stars_over_unlisted_columns():
    source = model("raw", "email!", columns_complete=False)
    staged = child("select * from db.main.raw", name="staged", parents=("raw",))
    mart = child("select email as contact, age from db.main.staged", parents=("staged",))
    assert hidden_among("email age", source, staged, of="staged") == "email"
    assert hidden_among("contact age", source, staged, mart) == "contact"


def test_an_inlined_ephemeral_model_keeps_its_labels():
    plain = model("people", "id first last")
    sql = "select first || last as full_name from db.main.people"
    inner = child(sql, "full_name!", name="named", relation=None)
    outer = child(f"with __dbt__cte__named as ({sql}) select * from __dbt__cte__named", parents=("named",))
    assert hidden_among("full_name", plain, inner, outer) == "full_name"


def test_a_label_on_a_copy_hides_the_original_and_its_other_copies():
    source = model("raw", columns_complete=False)
    mart = child("select mail as email, town from db.main.raw", "email! town", name="mart", parents=("raw",))
    sibling = child("select * from db.main.raw", "mail town", parents=("raw",))
    assert hidden_among("mail town", source, mart, sibling) == "mail"


def test_a_look_up_is_not_hidden_by_a_label_on_its_copy():
    sql = "select t.name as city from db.main.people p join db.main.towns t on t.id = p.id"
    mart = child(sql, "city!", parents=("people", "towns"))
    assert hidden_among("name", PEOPLE, model("towns", "id name"), mart, of="towns") == ""


def test_a_label_on_a_model_hides_it_and_what_is_copied_from_it():
    catalog = catalog_of(
        model("people", "id", sensitivity=PII), child("select id, 1 as n from db.main.people")
    )
    verdicts = [
        checker_of(catalog).check(sql).verdict for sql in ("from people", "from child", "select n from child")
    ]
    assert verdicts == ["forbidden", "forbidden", "safe"]


def test_editing_one_model_analyses_only_that_one(tmp_path, monkeypatch):
    analysed = []
    monkeypatch.setattr(
        sensitivity,
        "column_lineage",
        lambda each, *rest: analysed.append(each.name) or column_lineage(each, *rest),
    )
    unrelated = child("select 1 as a", name="unrelated", parents=())
    for version, column in enumerate(("email", "city")):
        analysed.clear()
        copies = (
            child(f"select {each} as a from db.main.people", name=f"m{n}")
            for n, each in enumerate((column, "email"))
        )
        catalog = catalog_of(PEOPLE, unrelated, *copies, cache=Cache(tmp_path), fingerprint=str(version))
        assert bool(checker_of(catalog).access.labels_hiding("m0", "a")) == (column == "email")
        assert "unrelated" not in analysed
    assert set(analysed) == {"m0"}


def test_lineage_tells_copies_from_computed_columns():
    mart = child("select id, upper(city) as town, count(*) as n from db.main.people group by all")
    assert column_lineage(mart, catalog_of(PEOPLE, mart)) == {
        "id": ({("people", "id")}, True),
        "town": ({("people", "city")}, False),
        "n": (set(), False),
    }


TEAMS = catalog_of(
    model("sales_orders", "id"),
    model("ledger", "id", group="finance"),
    model("stock", "id", tags=("Ops",)),
    model("calendar", "id", access="public"),
)


@pytest.mark.parametrize(
    ("granted", "allowed"),
    [
        ("sales_*", "sales_orders"),
        ("group:finance", "ledger"),
        ("tag:ops", "stock"),
        ("access:public", "calendar"),
    ],
)
def test_a_role_grants_models(granted, allowed):
    checker = checker_of(TEAMS, role="team", roles={"team": Role(models=(granted,))})
    reports = {name: checker.check(f"select nothing from {name}") for name in TEAMS.models}
    assert [name for name, report in reports.items() if codes(report) != ["model-not-permitted"]] == [allowed]
    assert list(checker.access.visible.models) == [allowed]


@pytest.mark.parametrize(
    ("sql", "settings"),
    [
        ("select email from customers", {"role": "r", "roles": {"r": Role(sensitivity=("PII",))}}),
        ("from raw_orders", {"access": AccessRules(seeds=True)}),
        ("from {{ source('erp', 'invoices') }}", {"access": AccessRules(sources=True)}),
        ("select Margin(order_total) from orders", {"access": AccessRules(functions=("margin",))}),
        ("select util.margin(order_total) from orders", {"access": AccessRules(functions=("util.margin",))}),
        ("from holidays(2024)", {"access": AccessRules(functions=("holidays",))}),
    ],
)
def test_settings_open_what_is_closed_by_default(sql, settings):
    verdicts = [checker_of(SAMPLE, **each).check(sql).verdict for each in ({}, settings)]
    assert verdicts == ["forbidden", "safe"]


def test_a_finding_does_not_name_a_hidden_key():
    catalog = catalog_of(model("people", "email! city", key="email"), model("towns", "city area", key="city"))
    report = checker_of(catalog).check("select sum(area) from towns join people using (city)")
    assert report.verdict == "unsafe" and "[hidden]" in repr(report) and "email" not in repr(report)


def test_a_mistyped_grant_is_refused(tmp_path):
    (tmp_path / "t2sql.yml").write_text("roles: {team: {models: ['tags:ops']}}")
    with pytest.raises(SetupError, match="tags:ops"):
        load_settings(tmp_path, {})


def test_the_visible_catalog_holds_nothing_hidden():
    reach = Measure("reach", "people", "count_distinct", "email")
    people = replace(
        model("people", [Column("id"), Column("email", sensitivity=PII, synonyms=("Mail",))], key="email"),
        computed={"domain": Column("domain", expression="split_part(email, '@', 2)")},
        measures=(reach,),
        sql="select 1 as id, 'a' as email",
    )
    catalog = catalog_of(
        people,
        model("pay", "id", sensitivity=frozenset({"hr"}), synonyms=("wages",)),
        joins=(Join("pay", ("id",), "people", ("id",), "test"),),
        metrics={
            "reach": Metric("reach", "simple", measures=(reach,), reads=frozenset({("people", "email")})),
            "double_reach": Metric("double_reach", "derived", inputs=("reach",)),
            "heads": Metric("heads", "simple", reads=frozenset({("people", "id")})),
        },
        saved_queries={"q": SavedQuery("q", ("heads",), group_by=("Dimension('person__domain')",))},
    )
    access = checker_of(catalog).access
    shown = repr(replace(access.visible, refs={}))
    assert access.hidden_terms == {"email", "mail", "domain", "pay", "wages", "reach", "double reach"}
    assert [term for term in access.hidden_terms if term in shown.lower()] == []
    assert (list(access.visible.metrics), access.visible.fingerprint != catalog.fingerprint) == (
        ["heads"],
        True,
    )
