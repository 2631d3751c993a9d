import pytest

from tests.review.conftest import errors

PLAIN = "select l.branch, l.loan_id, l.amount from loans l"
NOTED = "select m.member_id, n.author from members m left join notes n on n.member_id = m.member_id"
NUMBER = "row_number() over (partition by member_id order by written_on)"
LATEST = f"select * from notes qualify {NUMBER} = 1"
PAID = (
    "with paid as (select branch, loan_id, sum(paid) as paid from repayments group by branch, loan_id) "
    "select l.*, p.paid from loans l left join paid p on p.loan_id = l.loan_id and p.branch = l.branch"
)
INFLATED = "select sum(l.amount) as lent from loans l join repayments r using (branch, loan_id)"
OPEN = (
    "select sum(l.amount * s.opens) as n from loans l join shifts s "
    "on s.branch = l.branch and l.loan_id % 7 >= s.opens + 1 and l.member_id % 7 < s.closes + 1"
)


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        (PLAIN, f"{PLAIN} left join notes n on n.member_id = l.member_id", "new-assumption"),
        (PLAIN, f"{PLAIN} left join repayments r using (branch, loan_id)", "new-repeat"),
        (PAID, PAID.replace("group by branch", "group by kind, branch"), "new-repeat"),
        (PAID, PAID.replace(" and p.branch = l.branch", ""), "new-repeat"),
        (LATEST, "select * from notes", "lost-key"),
        (LATEST, LATEST.replace("row_number", "rank"), "lost-key"),
        (LATEST, LATEST.replace("by member_id", "by member_id, author"), "lost-key"),
        ("select sum(amount) as lent from loans", INFLATED, "fan-out"),
        (INFLATED, INFLATED.replace("as lent", "as lent, sum(l.amount / 2) as half"), "fan-out"),
        ((PLAIN, "branch loan_id"), (f"{PLAIN} cross join members", "branch loan_id"), "broken-key"),
        (("select * from notes", "note_id"), "select * from notes", "lost-key"),
    ],
)
def test_a_change_fails_on_what_it_adds(review_change, before, after, code):
    assert errors(review_change({"report": before}, {"report": after})["report"]) == [code]


@pytest.mark.parametrize(
    "after",
    [
        OPEN.replace("< s.closes", "<= s.closes"),
        OPEN.replace("s.branch = l.branch and ", ""),
        OPEN.replace("s.branch = l.branch", "(s.branch = l.branch or s.branch = 'all')"),
    ],
)
def test_a_join_that_was_never_proved_may_not_be_loosened(review_change, after):
    assert errors(review_change({"report": OPEN}, {"report": after})["report"])
    assert not errors(review_change({"report": after}, {"report": OPEN})["report"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (NOTED, f"{NOTED} where m.town = 'Oslo'"),
        (
            NOTED,
            "select x.member_id, y.author from notes y right join members x on x.member_id = y.member_id",
        ),
        (INFLATED, f"\n\n{INFLATED} where r.kind = 'late'".replace("l.", "loan.").replace(" l ", " loan ")),
        (PLAIN, PAID),
        (PLAIN, f"{PLAIN} join members m on m.member_id = l.member_id"),
        (
            LATEST,
            f"select * from (select *, {NUMBER} as n from notes) where n = 1",
        ),
        (OPEN, OPEN.replace("s.branch = l.branch", "l.branch = s.branch")),
        (PAID + " and p.paid > 0", PAID),
        (INFLATED, "select sum(amount) as lent from loans"),
    ],
)
def test_a_harmless_change_passes_whatever_was_wrong_before(review_change, before, after):
    review = review_change({"report": before}, {"report": after})["report"]
    assert (review.is_changed, review.fails, errors(review)) == (True, False, [])


def test_a_cte_keeps_its_key_where_the_whole_model_has_none(review_change):
    sql = "with n as ({}) select l.amount from loans l join n on n.member_id < l.member_id {}"

    def after(cte, rest=""):
        return errors(
            review_change({"report": sql.format(LATEST, "")}, {"report": sql.format(cte, rest)})["report"]
        )

    assert after(LATEST.replace("row_number", "rank"))
    assert not after(f"select *, {NUMBER} as place from notes", "where n.place = 1")


def test_a_new_grain_is_accepted_by_its_test_or_by_a_new_comment(review_change):
    finer = "select l.amount, r.repayment_id from loans l join repayments r using (branch, loan_id)"
    comment = "-- t2sql: allow new-repeat: a row for each repayment\n"

    def fails(before, after):
        return review_change({"report": before}, {"report": after})["report"].fails

    by_loan = f"{PLAIN} left join repayments r using (branch, loan_id)"
    assert not fails(PLAIN, (finer, "repayment_id"))
    assert not fails(PLAIN, comment + by_loan)
    assert fails(comment + PLAIN, comment + by_loan)


def test_the_edit_is_blamed_and_not_the_models_that_it_breaks(review_change):
    total = "select sum(l.amount) as lent from loans l join latest n on n.member_id = l.member_id"
    before = {"latest": LATEST, "total": total, "other_total": total}
    reviews = review_change(before, {"latest": "select * from notes", "total": f"{total} where l.amount > 0"})
    assert {name: errors(each) for name, each in reviews.items()} == {
        "latest": ["lost-key"],
        "total": [],
        "other_total": [],
    }
    assert set(reviews["latest"].problems[0].shared_with) == {"total", "other_total"}
    assert reviews["other_total"].reported_at == ("latest",) and reviews["other_total"].is_changed is False


def test_a_new_model_answers_for_its_errors_and_has_no_grain_to_lose(review_change):
    reviews = review_change({}, {"noted": NOTED, "total": INFLATED})
    assert (errors(reviews["noted"]), errors(reviews["total"])) == ([], ["fan-out"])
