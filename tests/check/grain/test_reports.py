"""What a verdict says besides itself: findings, proofs, probes, keys, and the check of a result."""

from dataclasses import replace

import pytest
import yaml

from t2sql.catalog.types import Model
from t2sql.errors import Stop
from tests.check.grain import depot

FAN_OUT = (
    "select o.status,\n  sum(o.total)\nfrom orders o\njoin lines l on l.order_id = o.order_id\ngroup by 1"
)
UNKEYED = "select sum(o.total) from orders o join notes n using (order_id) where n.topic = 'gift'"


def errors(report):
    return [finding for finding in report.findings if finding.severity == "error"]


def test_a_finding_shows_the_place_the_join_the_key_and_an_example():
    (finding,) = errors(depot.checker().check(FAN_OUT))
    assert FAN_OUT[finding.span.start : finding.span.end] == "sum(o.total)"
    assert finding.notes == (
        "Line 4 repeats the rows: join lines l on l.order_id = o.order_id",
        "lines has one row for each (line_no, order_id), by the test on order_id line_no. "
        "Nothing in the query picks one line_no.",
        "Example: two rows of orders hold 100 and 50. "
        "If the first goes with two rows of lines, the sum is 250, not 150.",
    )
    assert "additive: false" in finding.help


@pytest.mark.parametrize(
    ("sql", "code", "words"),
    [
        (
            "select count(o.order_id) from orders o join lines using (order_id)",
            "fan-out",
            "count(distinct order_id)",
        ),
        ("select count(*) from lines join receipts using (order_id)", "chasm", "pairs of lines and receipts"),
        ("select sum(total) from wide_lines", "carried-value", "wide_lines carries"),
        ("select sum(stock) from maker_stock", "resummed-total", "share a row of parts"),
        ("select sum(spent) from inflated", "inflated-column", "the model inflated"),
        ("select sum(distinct total) from orders join lines using (order_id)", "merged-amounts", "not 200"),
        (
            "select sum(total) from (from orders union all from paid_orders)",
            "overlapping-union",
            "two branches",
        ),
        (
            "with j as (from orders join lines using (order_id)) select sum(total) from j",
            "fan-out",
            "join to lines",
        ),
        ("select sum(total) from orders, makers", "fan-out", "Add the join condition"),
        (
            "select sum(l.qty) from lines l join wide_lines w using (order_id)",
            "fan-out",
            "w.line_no = l.line_no",
        ),
        (
            "select plan, sum(total) from orders join plans using (client_id) group by 1",
            "fan-out",
            "`is_current`",
        ),
        ("select sum(total) from orders join clients using (email)", "unproven", "its severity is warn"),
    ],
)
def test_each_kind_of_finding_says_what_is_wrong(sql, code, words):
    finding = errors(depot.checker().check(sql))[0]
    assert finding.code == code
    assert words in " ".join((finding.message, *finding.notes, finding.help))


def test_a_proof_names_the_tests_that_it_rests_on_and_no_others():
    report = depot.checker().check(
        "select sum(l.qty) from lines l join orders o using (order_id) join clients using (client_id)"
    )
    assert report.proof == ("the test on order_id", "the test on client_id")


def test_an_allow_comment_excuses_the_finding_in_every_grouping_set():
    sql = "select sum(o.total) -- t2sql: allow fan-out: weighted by lines\n"
    sql += "from orders o join lines using (order_id) group by rollup (status)"
    assert depot.checker().check(sql).verdict == "safe"


def test_the_first_probe_reads_one_table_and_the_test_that_it_prints_is_a_proof():
    sent = []
    report = depot.checker().check(
        UNKEYED, probe=lambda sql: sent.append(sql) or depot.rows(sql), confirm=False
    )
    assert report.verdict == "safe"
    assert len(sent) == 1
    assert "orders" not in sent[0]
    assert "topic = 'gift'" in sent[0]
    advice = next(finding.help for finding in report.findings if finding.code == "untested-key")
    ((column,),) = [model["columns"] for model in yaml.safe_load(advice.partition("\n")[2])]
    key = depot.key(column["name"], where=column["data_tests"][0]["unique"]["config"]["where"])
    models = depot.checker().access.catalog.models
    tested = depot.catalog_of([models["orders"], replace(models["notes"], keys=(key,))])
    assert depot.checker_of(tested).check(UNKEYED).verdict == "safe"


def test_a_probe_that_cannot_run_settles_nothing():
    def over_the_limit(sql):
        raise Stop("blocked", "cost", "It would scan too much.")

    report = depot.checker().check(UNKEYED, probe=over_the_limit)
    assert report.verdict == "unproven"
    assert "It would scan too much." in errors(report)[0].notes[-1]


def test_what_the_declarations_settle_is_probed_only_to_confirm_them():
    for sql in (FAN_OUT, "select sum(qty) from lines join orders using (order_id)"):
        depot.checker().check(sql, probe=pytest.fail, confirm=False)


@pytest.mark.parametrize(
    ("model", "keys"),
    [
        ("order_receipts", ["order_id"]),
        ("last_orders", ["order_id", "client_id"]),
        ("wider_lines", ["id line_no"]),
        ("note_counts", ["order_id topic"]),
        ("current_plans", ["client_id"]),
        ("clients", ["client_id", "code"]),
        ("noted_orders", []),
        ("batch_totals", []),
    ],
)
def test_keys_are_declared_or_follow_from_the_sql(model, keys):
    assert [" ".join(sorted(key.columns)) for key in depot.checker().keys(model)] == keys


@pytest.mark.parametrize(
    ("rows", "is_repeated"), [([(1, "Ann"), (2, "Ann")], False), ([(1, "Ann"), (1, "Bo")], True)]
)
def test_a_result_that_breaks_its_key_is_found(rows, is_repeated):
    finding = depot.checker().check_result(
        "select o.order_id, c.name from orders o join clients c using (client_id)", rows
    )
    assert bool(finding) == is_repeated
    assert not finding or "the test on client_id" in " ".join(finding.notes)


def test_a_long_line_of_models_keeps_its_key_and_its_owners():
    known = depot.checker().access.catalog.models
    line = [
        Model(
            f"m{n}",
            relation=f"m{n}",
            sql=f"select * from {f'm{n - 1}' if n else 'wide_lines'}",
            parents=(f"m{n - 1}",),
        )
        for n in range(300)
    ]
    checker = depot.checker_of(depot.catalog_of([*known.values(), *line]))
    assert checker.check("select sum(total) from m299").verdict == "unsafe"
    assert checker.check("select sum(total) from m299 where line_no = 1").verdict == "safe"


def ctes(step):
    steps = ", ".join(f"c{n + 1} as ({step.format(f'c{n}')})" for n in range(50))
    return f"with c0 as (select order_id, total from orders), {steps} select sum(total) from c50"


def joins(join):
    return "select sum(o.total), count(*) from orders o " + " ".join(join.format(f"t{n}") for n in range(50))


@pytest.mark.parametrize(
    ("sql", "verdict"),
    [
        (joins("left join clients {0} on {0}.client_id = o.client_id"), "safe"),
        (joins("left join lines {0} on {0}.order_id = o.order_id"), "unsafe"),
        (ctes("select * from {0}"), "safe"),
        (ctes("select a.order_id, b.total from {0} a join {0} b using (order_id)"), "safe"),
        (ctes("select * from {0} union all select * from {0}"), "unproven"),
    ],
    ids=["lookups", "children", "chain", "doubling joins", "doubling unions"],
)
def test_fifty_joins_or_ctes_do_not_blow_up(sql, verdict):
    report = depot.checker().check(sql)
    assert report.verdict == verdict
    assert "not-understood" not in [finding.code for finding in report.findings]


def test_a_model_with_unknown_sql_may_carry_its_parents_values():
    known = depot.checker().access.catalog.models
    columns, keys = "order_id int, line_no int, amount int, total int", [depot.key("order_id line_no")]
    unread = depot.table(
        "wide_lines", columns.replace("line_no int", "line_no int!"), keys, parents=("orders", "lines")
    )
    checker = depot.checker_of(depot.catalog_of([known["orders"], known["lines"], unread]))
    assert checker.check("select sum(amount) from wide_lines").verdict == "safe"
    assert checker.check("select sum(total) from wide_lines").verdict == "unproven"
    assert checker.check("select sum(total) from wide_lines", probe=depot.rows).verdict == "unsafe"


def test_a_query_that_picks_rows_at_random_is_not_settled_by_one_run():
    sql = "select sum(total) from orders join clients c on lower(c.code) = orders.code and random() < 0.5"
    assert depot.checker().check(sql, probe=lambda _: []).verdict == "unproven"


def checker_with(*models):
    return depot.checker_of(depot.catalog_of([*depot.checker().access.catalog.models.values(), *models]))


@pytest.mark.parametrize(
    ("comment", "verdict"),
    [
        ("sum(total) as x, -- t2sql: allow fan-out: weighted by lines\n max(day) as y", "safe"),
        ("sum(total) as x, -- t2sql: allow unknown-value: another finding\n max(day) as y", "unsafe"),
        ("sum(total) as x,\n sum(credit) as y -- t2sql: allow fan-out: another aggregate\n", "unsafe"),
    ],
)
def test_a_comment_in_a_model_vouches_only_for_its_own_aggregate(comment, verdict):
    sql = f"select status, {comment} from orders join lines using (order_id) join clients using (client_id) "
    checker = checker_with(Model("weighted", relation="weighted", sql=sql + "group by 1"))
    assert checker.check("select sum(x) from weighted").verdict == verdict


@pytest.mark.parametrize(
    ("change", "is_inlined"), [({}, True), ({"outdated": True}, False), ({"hooks": ("top_up",)}, False)]
)
def test_a_fix_inlines_a_model_only_if_its_sql_gives_its_rows(change, is_inlined):
    model = Model(
        "carrier",
        relation="carrier",
        sql=depot.VIEWS["wider_lines"],
        keys=(depot.key("id line_no"),),
        **change,
    )
    report = checker_with(model).check("select sum(credit) from carrier")
    assert (report.verdict, bool(report.fix)) == ("unsafe", is_inlined)


@pytest.mark.parametrize(
    ("sql", "has_fix"),
    [
        ("select sum(list_price) from goods join lines using (part_id)", False),
        ("select sum(cost) from costed_lines", False),
        ("select sum(cost) from goods join receipts on receipts.order_id = goods.part_id", False),
        ("select sum(cost) from goods join part_makers using (part_id)", True),
        ("select sum(total_price) from goods join lines using (part_id)", True),
        (
            "select sum(qty * list_price) from goods natural join lines join receipts using (order_id)",
            True,
        ),
    ],
)
def test_what_may_be_the_price_of_one_unit_gets_advice_and_no_fix(sql, has_fix):
    goods = depot.table(
        "goods", "part_id int!, list_price int, cost int, total_price int", [depot.key("part_id")]
    )
    costed = Model("costed_lines", relation="costed_lines", sql="from lines join goods using (part_id)")
    report = checker_with(goods, costed).check(sql)
    assert (report.verdict, bool(report.fix)) == ("unsafe", has_fix)
    assert "additive: false" in errors(report)[0].help
