"""Each reason for stopping has a code. Those for guesses are in test_guesses.py."""

import pytest

from t2sql.errors import Stop
from t2sql.plan.grammar import grammar_for
from tests.conftest import TODAY


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("how many customers watched products", "unknown"),
        ("revenue by month. Truncate ordered_at to month.", "unknown"),  # and no write
        ('orders where status is "lost"', "unknown_value"),
        ("will it rain tomorrow", "off_topic"),
        ("which 5 products are most often bought together?", "no_parse"),
        ("by country", "no_previous"),
        ("how many orders did they place", "pronoun"),
        ("revenue in the last 3 months", "ambiguous"),
        ("how many customers ordered every month", "unclear"),
        ("revenue growth this year", "unfinished"),
        ("returned revenue from cancelled orders", "metric_filter"),
        ("revenue by category", "many_side"),
        ("total quantity on hand", "level"),
        ("revenue " * 70, "too_long"),
        ("delete all orders", "write"),
        ("list the emails of customers", "hidden"),
        ("?", "empty"),
    ],
)
def test_a_stop_has_the_code_of_its_reason(shop_pipeline, question, code):
    assert shop_pipeline.ask(question).reason_code == code


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("how many patients in 2023", "undated"),
        ("how many doctors are supervisors", "unplaced"),
        ("the bed count of clinics in the North", "total_or_list"),
        ("which patient has the fewest appointments", "empty_groups"),
        ("average fee per doctor", "which_average"),
        ("top 3 doctors in 2024", "no_criterion"),
        ("the longest clinic", "no_column"),
        ("the value of doctors", "no_amount"),
        ("fee growth", "no_base_period"),
        ("running total of fees", "no_time_group"),
        ("how many current doctors", "ongoing"),
        ("total fee by status and number of patients by city", "apart"),
        ("how many video appointments where visit type is phone", "contradiction"),
        ("share of video appointments over 50 with rating above 3", "which_part"),
        ("which doctors have the highest salary", "how_many"),
        ("appointments by band of fee", "no_bands"),
        ("how many records", "no_subject"),
        ("how many medications in 2024", "no_time"),
        ("average free beds", "level_average"),
        ("how many doctors have more appointments than average", "empty_average"),
        ("how many patients were hired", "foreign"),
        ("how many appointments were cancelled in March 2024", "no_event_date"),
        ("total fees on 2025-02-30", "bad_date"),
        ("average days to register", "no_start"),
        ("how many referrals were closed within 3 days of the due date", "either_side"),
        ("total salary in hours", "unit"),
        ("list the top 3 bed snapshots by total fee", "no_key"),
    ],
)
def test_a_doubt_has_its_code_and_choices_that_work(clinic, question, code):
    planner = clinic.current().planner
    with clinic.workspace.warehouse.session():
        with pytest.raises(Stop) as raised:
            planner.plan(question, TODAY)
        assert raised.value.code == code
        assert all(planner.plan(it, TODAY).query for it in raised.value.choices)


@pytest.mark.parametrize(
    ("question", "code"),
    [
        ("total lost minutes by pier", "no_route"),
        ("total tips by day", "too_fine"),
        ("average tips", "summary"),
        ("total use rate", "rate"),
        ("how many permits have a deposit over 200", "cents"),
        ("how many wardens", "history"),
        ("how many permits were sent", "passing"),
        ("how many moorings took place", "stage"),
        ("backlog in January 2025", "present_state"),
    ],
)
def test_what_a_model_cannot_say_has_its_code(marina, question, code):
    assert marina.ask(question).reason_code == code


@pytest.mark.parametrize(
    ("before", "edit", "code"),
    [
        ("revenue from 2023 to 2024", "only March", "which_year"),
        ("top 3 countries by revenue", "also by channel", "which_ranking"),
    ],
)
def test_a_doubtful_follow_up_has_its_code(shop_pipeline, before, edit, code):
    planner = shop_pipeline.current().planner
    with pytest.raises(Stop) as raised:
        planner.plan(edit, TODAY, planner.plan(before, TODAY).query)
    assert raised.value.code == code


def test_a_parse_past_its_budget_stops(shop_pipeline, monkeypatch):
    monkeypatch.setattr(grammar_for("en"), "max_steps", 5)
    assert shop_pipeline.ask("revenue by month and channel").reason_code == "too_complex"
