import math
import random
from datetime import datetime
from statistics import fmean

import pytest

from t2sql.answer import Answer, Usage
from t2sql.catalog.types import Catalog, Column, Metric, Model
from t2sql.errors import SetupError
from t2sql.history.filters import Filter
from t2sql.history.mend import suggest_mend
from t2sql.history.statistics import Gap


def refused(question, *missing):
    return Answer(question, status="refused", failure="not_understood", missing=missing)


@pytest.fixture
def filled(log, monkeypatch):
    blocked = Answer("Third", status="blocked", failure="grain", domains=("sales", "stock"))
    for at, user, role, interface, answer in [
        ("2025-03-30 23:59", "ann", None, "cli", Answer("first 100%", domains=("sales",))),
        ("2025-03-31 15:00", "bo", "analyst", "web", Answer("second", status="empty", domains=("presales",))),
        ("2025-04-01 00:00", "ann", None, "mcp", blocked),
        (None, "bo", None, "cli", refused("넷째 질문", "넷째")),
    ]:
        with monkeypatch.context() as patch:
            patch.setenv("LOGNAME", user)
            if at:
                patch.setattr("time.time", datetime.fromisoformat(at).timestamp)
            log.record(answer, interface=interface, role=role)
    return log


@pytest.mark.parametrize(
    ("given", "ids"),
    [
        ({"user": "", "since": " "}, [4, 3, 2, 1]),
        ({"user": "Ann"}, [3, 1]),
        ({"user": "' or 1 --"}, []),
        ({"domain": "Sales"}, [3, 1]),
        ({"domain": "(none)"}, [4]),
        ({"outcome": "answered"}, [1]),
        ({"outcome": "stopped"}, [4, 3]),
        ({"outcome": "GRAIN"}, [3]),
        ({"since": "2025-03-31", "until": "2025-03-31"}, [2]),
        ({"until": "2025-03-31T15:00"}, [1]),
        ({"since": "7d"}, [4]),
        ({"until": "12h"}, [3, 2, 1]),
        ({"role": "analyst", "interface": "web"}, [2]),
        ({"role": "Analyst"}, []),
        ({"role": "(none)"}, [4, 3, 1]),
        ({"search": "%"}, [1]),
        ({"search": "third"}, [3]),
        ({"search": "질문"}, [4]),
    ],
)
def test_lists_and_statistics_filter_alike(filled, given, ids):
    assert [entry.id for entry in filled.entries(Filter(**given))] == ids
    assert filled.statistics(Filter(**given)).total.questions == len(ids)


def test_runs_of_verify_count_only_when_asked_for(filled):
    filled.record(refused("expected to stop", "profit"), interface="verify", role=None)
    assert [gap.term for gap in filled.statistics().gaps] == ["넷째", None]
    assert filled.statistics().total.questions == 4
    assert filled.statistics(Filter(interface="verify")).total.questions == 1


def test_pages_follow_on(filled):
    assert [entry.id for entry in filled.entries(limit=2, before=4)] == [3, 2]


@pytest.mark.parametrize(
    "given",
    [
        {"outcome": "fine"},
        {"since": "March"},
        {"until": "9999-12-31"},
        {"since": "today", "until": "2020-01-01"},
    ],
)
def test_a_bad_filter_is_explained(log, given):
    with pytest.raises(SetupError):
        log.entries(Filter(**given))


@pytest.mark.parametrize("count", [1, 19, 20, 21, 400])
def test_figures_agree_with_a_plain_computation(log, count):
    chance = random.Random(count)
    answers = [
        Answer(
            "q",
            status=chance.choice(["answered", "empty", "refused", "error"]),
            confidence=chance.choice([None, chance.random()]) if number else 0.5,
            domains=tuple(chance.sample("abc", chance.randrange(3))),
            usage=Usage(1, number, 2, chance.choice([None, 0.25]), {"plan": chance.random(), "run": 1}),
        )
        for number in range(count)
    ]
    for answer in answers:
        log.record(answer, interface="cli", role=None)
    found = log.statistics()
    assert set(found.domains) == {domain for it in answers for domain in it.domains or ["(none)"]}
    for domain, figures in [(None, found.total), *found.domains.items()]:
        chosen = [it for it in answers if domain in (None, *(it.domains or ["(none)"]))]
        seconds = sorted(sum(it.usage.seconds.values()) for it in chosen)
        confidences = [it.confidence for it in chosen if it.confidence is not None]
        assert vars(figures) == pytest.approx(
            {
                "questions": len(chosen),
                "answered": sum(it.ok for it in chosen),
                "share_answered": fmean(it.ok for it in chosen),
                "mean_confidence": fmean(confidences) if confidences else None,
                "mean_seconds": fmean(seconds),
                "p95_seconds": seconds[math.ceil(len(seconds) * 95 / 100) - 1],
                "tokens": sum(it.usage.input_tokens + 2 for it in chosen),
                "cost_usd": sum(it.usage.cost_usd or 0 for it in chosen),
                "unpriced": sum(it.usage.cost_usd is None for it in chosen),
            }
        )


def test_unanswered_questions_are_grouped_by_missing_term(log):
    for answer in [
        refused("Churn by tier", "Churn", "tier"),
        refused("churn today", "churn"),
        Answer("too big", status="blocked", failure="cost"),
        Answer("answered by an LLM", missing=("churn",)),
    ]:
        log.record(answer, interface="cli", role=None)
    assert log.statistics().gaps == (
        Gap("churn", "not_understood", 2, "churn today", 2),
        Gap(None, "cost", 1, "too big", 3),
        Gap("tier", "not_understood", 1, "Churn by tier", 1),
    )
    assert len(log.statistics(max_gaps=1).gaps) == 1


@pytest.mark.parametrize(
    ("term", "failure", "question", "kind", "said"),
    [
        ("ticket sale", "not_understood", "ticket sale by day", "synonym", "the metric ticket_sales"),
        (
            "auditorium",
            "not_understood",
            "sales by auditorium",
            "synonym",
            "define auditorium --model shows --column hall",
        ),
        (
            "net churn",
            "not_understood",
            "net churn by hall",
            "metric",
            "define 'net churn' --model MODEL --measure",
        ),
        ("tier", "not_understood", "sales by tier", "synonym", "--column COLUMN"),
        ("등급", "not_understood", "등급별 매출", "synonym", "--column COLUMN"),
        ("late", "not_understood", "how many shows are late", "synonym", "--where CONDITION"),
        ("late", "not_understood", "how many late shows", "synonym", "--where CONDITION"),
        ("gigs", "not_understood", "how many gigs by hall", "synonym", "define gigs --model MODEL`"),
        ("churn", "not_understood", "what is churn", "metric", "--measure"),
        ("gold", "unknown_value", "sales in gold", "verified", "not in the data"),
        (None, "unsupported", "something hard", "verified", "verified question"),
        ("email", "access", "emails", "other", "Grant"),
    ],
)
def test_each_gap_gets_what_would_mend_it(term, failure, question, kind, said):
    shows = Model("shows", columns={"hall": Column("hall", description="The auditorium.")})
    catalog = Catalog(models={"shows": shows}, metrics={"ticket_sales": Metric("ticket_sales", "simple")})
    mend = suggest_mend(Gap(term, failure, 1, question, 1), catalog)
    assert (mend.kind, said in mend.advice) == (kind, True)
