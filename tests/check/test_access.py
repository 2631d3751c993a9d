from dataclasses import replace

import pytest

import t2sql
from t2sql.catalog.observed import with_columns
from t2sql.catalog.types import Column, Join, Key, Measure, Metric, SavedQuery
from t2sql.check.access import sensitivity
from t2sql.check.access.lineage import column_lineage
from t2sql.errors import SetupError
from t2sql.files import Cache
from t2sql.settings import AccessRules, Role, load_settings
from tests.check.sample import PII, SAMPLE, catalog_of, checker_of, codes, model
from tests.conftest import write_files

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
        ("select email.lower() as a, city.lower() as b from db.main.people", "a"),
        ("select p.email.split('@')[1] as a, (p.id + 1).abs() as b from db.main.people p", "a"),
        ("select email.max() filter (where id > 1) as a, email.count() as b from db.main.people", "a"),
        ("select email.scrambled() as a, main.upper(city) as b from db.main.people", "a"),
        ("select a, b from query_table('people')", "a b"),
        ("select q.x as a, p.id as b from db.main.people p, query('from ' || 'people') q", "a"),
        ("select x as a, n as b from read_csv('export.csv') t(x), range(3) r(n)", "a"),
        ("select o.x as a, p.id as b from db.main.people p, other.copy o", "a"),
        ("select mail_of(id) as a, util.mail_of(id) as b from db.main.people", "a b"),
        ("this is not sql", "a b"),
        (None, "a b"),
    ],
)
def test_sensitivity_follows_values(sql, hidden, complete):
    assert hidden_among("a b", PEOPLE, child(sql, "a b" * complete)) == hidden


@pytest.mark.parametrize(
    ("dialect", "sql", "hidden"),
    [
        ("snowflake", "select identifier('email') as a, city as b from db.main.people", "a"),
        ("snowflake", "select email as a, city as b from identifier('db.main.people')", "a b"),
        ("snowflake", "select email as a, city as b from table('db.main.people')", "a b"),
        ("snowflake", "select t.x as a, p.id as b from db.main.people p, table(mails(p.id)) t", "a"),
        ("snowflake", "select email as a, f.value as b from db.main.people, lateral flatten(city) f", "a"),
        ("snowflake", "select email as a, f.value as b from db.main.people, table(flatten(city)) f", "a"),
        ("postgres", "select m as a, id as b from db.main.people, lateral util.mails(id) m", "a"),
        ("postgres", "select util.mail_of(id) as a, pg_catalog.upper(city) as b from db.main.people", "a"),
        ("bigquery", "select x as a, y as b from external_query('c', 'select 1')", "a b"),
        ("bigquery", "select net.host(email) as a, safe.log(id) as b from db.main.people", "a"),
        ("spark", "select email as a, b from db.main.people lateral view explode(array(id)) t as b", "a"),
    ],
)
def test_what_cannot_be_followed_may_hold_anything(dialect, sql, hidden):
    access = checker_of(catalog_of(PEOPLE, child(sql, "a b"), adapter=dialect)).access
    assert " ".join(name for name in "ab" if access.labels_hiding("child", name)) == hidden


@pytest.mark.parametrize(
    ("sql", "code", "hidden"),
    [
        ("select email as a, city as b from main.people", "", "a"),
        ("select email as a, city as b from towns, people", "", "a"),
        ("select a, b from query_table('people')", "", "a b"),
        ("with people as (select 1 as a, 2 as b) from people", "", ""),
        ("select people as a, mail_of(1) as b from elsewhere", "", ""),
        (None, "select * from {{ target.schema }}.people", "a b"),
        (None, 'return session.table("PEOPLE")', "a b"),
        (None, "with people as (from {{ ref('towns') }}) select * from people", ""),
    ],
)
def test_labels_reach_a_model_that_names_a_table_without_ref(sql, code, hidden):
    reader = child(sql, "a b", name="reader", parents=(), code=code)
    below = child("select * from db.main.reader", parents=("reader",))
    assert hidden_among("a b", below, reader, model("towns", "area"), PEOPLE) == hidden


def test_code_that_dbt_has_not_compiled_is_searched_for_labelled_tables(tmp_path):
    files = {
        "dbt_project.yml": "{name: p, profile: p}",
        "profiles.yml": "p: {target: t, outputs: {t: {type: duckdb, path: p.duckdb}}}",
        "models/people.sql": "select 'a' as email",
        "models/people.yml": "models: [{name: people, columns: [{name: email, config: {tags: [pii]}}]}]",
        "macros/place.sql": "{% macro place() %}{{ target.schema }}.people{% endmacro %}",
        "models/by_macro.sql": "{{ config(materialized='incremental') }} select email x from {{ place() }}",
        "models/by_python.py": "def model(dbt, session):\n    return session.table('people')",
        "models/unrelated.py": "def model(dbt, session):\n    return session.sql('select 1 x')",
    }
    write_files(tmp_path, files)
    checker = t2sql.load(tmp_path).workspace.checker
    verdicts = [
        checker.check(f"select x from {name}").verdict for name in ("by_macro", "by_python", "unrelated")
    ]
    assert verdicts == ["forbidden", "forbidden", "safe"]


def test_a_team_function_is_taken_to_read_no_table():
    catalog = catalog_of(PEOPLE, child("select margin(id) as a, margin(email) as b from db.main.people"))
    checker = checker_of(catalog, access=AccessRules(functions=("margin",)))
    queries = ("select a from child", "select id.margin() from people", "select b from child")
    assert [checker.check(sql).verdict for sql in queries] == ["safe", "safe", "forbidden"]


@pytest.mark.parametrize(
    ("hook", "hidden"),
    [
        ("update {{ this }} set note = (select email from db.main.people p where p.id = id)", "note"),
        ("update {{ this }} t set t.note = 'x', tag = p.email from db.main.people p", "note tag"),
        ("insert into {{ this }} select id, email, city from db.main.people", "id note tag"),
        ("insert into {{ this }} select * from db.main.people", "id note tag"),
        ("update {{ this }} set note = (select city from db.main.people limit 1)", ""),
        ("delete from {{ this }} where id in (select id from db.main.people where email is null)", ""),
    ],
)
def test_a_hook_that_reads_a_labelled_column_labels_what_it_writes(hook, hidden):
    hooked = child("select 1 as id, 'a' as note, 'b' as tag", "id note tag", parents=(), hooks=(hook,))
    assert hidden_among("id note tag", PEOPLE, hooked) == hidden


def test_a_hook_may_copy_within_its_own_model():
    sql = "select id, email, city from db.main.people"
    copying, erasing = (
        child(sql, "id email city", hooks=(f"update {{{{ this }}}} set {change}",))
        for change in ("city = email", "email = null, city = null where id = 1")
    )
    assert hidden_among("id email city", PEOPLE, copying) == "email city"
    assert hidden_among("id email city", PEOPLE, erasing) == "email"


def test_the_name_of_a_seed_is_no_hidden_term():
    seeds = model("store", "id", kind="seed"), model("pay", "id", kind="seed", sensitivity=frozenset({"hr"}))
    assert checker_of(catalog_of(*seeds)).access.hidden_terms == {"pay"}


def test_two_names_for_one_table_share_their_labels():
    twin = model("app.people", "id email", kind="source", relation=PEOPLE.relation)
    copy = child("select id as a, email as b from db.main.people", parents=("app.people",))
    assert hidden_among("a b", copy, twin, PEOPLE) == "b"


def test_a_table_may_hold_more_than_its_sql_gives():
    sql = "select id, null as email from db.main.people"
    assert hidden_among("id email added", PEOPLE, child(sql, "id email added")) == "added"
    assert hidden_among("id email", PEOPLE, child(sql, "id email", outdated=True)) == "email"


@pytest.mark.parametrize(("key", "hidden"), [("id", "email"), ("email", "email dbt_scd_id")])
def test_a_snapshot_hashes_its_key(key, hidden):
    columns = [Column("dbt_scd_id", "text"), Column("dbt_valid_to", "timestamp")]
    history = model("child", columns, kind="snapshot", columns_complete=False, parents=("people",))
    history = replace(history, sql="from db.main.people", keys=(Key(frozenset({key}), "", "current"),))
    assert hidden_among("id email dbt_scd_id dbt_valid_to", PEOPLE, history) == hidden


@pytest.mark.parametrize(("cte", "hidden"), [("named_v2", "a"), ("renamed", "a b")])
def test_an_inlined_model_keeps_its_labels_under_another_name(cte, hidden):
    inner = child("select 1 as a, 2 as b", "a! b", name="named", relation=None, unique_id="model.p.named.v2")
    sql = f"with __dbt__cte__{cte} as ({inner.sql}) from __dbt__cte__{cte}"
    assert hidden_among("a b", PEOPLE, inner, child(sql, parents=("named",))) == hidden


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


def built(table, columns):
    return with_columns(table, [(name, "text") for name in columns.split()], "duckdb")


def test_a_label_on_a_field_hides_its_struct():
    people = built(model("people", "id contact.email!"), "id contact city")
    copy = child("select contact.email as a, city as b from db.main.people")
    assert hidden_among("id contact city", people, of="people") == "contact"
    assert hidden_among("a b", people, copy) == "a"
    for sql in ("select contact.email from people", "select contact from people", "select * from people"):
        assert checker_of(catalog_of(people)).check(sql).verdict == "forbidden"


def test_a_label_on_a_lost_column_hides_those_that_may_be_its_new_name():
    people = built(model("people", "id email!"), "id address")
    assert hidden_among("id address", people, of="people") == "address"
    assert hidden_among("a b", people, child("select address as a, id as b from db.main.people")) == "a"
    finding = checker_of(catalog_of(people)).check("select address from people").findings[0]
    assert "labels email, which people no longer has" in finding.message
    assert hidden_among("id address", built(people, "id email address"), of="people") == ""
