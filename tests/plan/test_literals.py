"""Periods and numbers, read alone."""

from datetime import date
from decimal import Decimal

import pytest

from t2sql.language.numbers import number_at
from t2sql.language.tokens import normalize, tokenize
from t2sql.language.vocabulary import detect_language
from t2sql.plan.periods import period_at

NEW_YEAR = date(2025, 1, 1)  # a Wednesday


@pytest.mark.parametrize(
    ("text", "ranges"),
    [
        ("2024", "2024-01-01..2025-01-01"),
        ("last quarter", "2024-10-01..2025-01-01"),
        ("last week", "2024-12-23..2024-12-30"),
        ("Q3 2024", "2024-07-01..2024-10-01"),
        ("second half of last year", "2024-07-01..2025-01-01"),
        ("last quarter of 2023", "2023-10-01..2024-01-01"),
        ("March", "2024-03-01..2024-04-01"),
        ("Feb 29th, 2024", "2024-02-29..2024-03-01"),
        ("November to February 2024", "2023-11-01..2024-03-01"),
        ("between March 1 and 15, 2024", "2024-03-01..2024-03-16"),
        ("since 2024-06", "2024-06-01..None"),
        ("after 2023", "2024-01-01..None"),
        ("from 2023 on", "2023-01-01..None"),
        ("until May 2024", "None..2024-06-01"),
        ("year-to-date", "2025-01-01..2025-01-02"),
        ("last 30 days", "2024-12-03..2025-01-02"),
        ("past two months", "2024-11-02..2025-01-02"),
        ("last 2 full months", "2024-11-01..2025-01-01"),
        ("last 2 months", "2024-11-01..2025-01-01 2024-11-02..2025-01-02"),
        ("3 years ago", "2022-01-01..2023-01-01"),
        ("07/02/2024", "2024-07-02..2024-07-03 2024-02-07..2024-02-08"),
        ("25/12/2024", "2024-12-25..2024-12-26"),
        ("February 30, 2024", ""),
        ("작년", "2024-01-01..2025-01-01"),
        ("２０２４년 상반기", "2024-01-01..2024-07-01"),
        ("작년 3월부터 5월까지", "2024-03-01..2024-06-01"),
        ("2024년 3월 이후", "2024-03-01..None"),
        ("최근 7일", "2024-12-26..2025-01-02"),
        ("지난 분기", "2024-10-01..2025-01-01"),
    ],
)
def test_period(text, ranges):
    tokens = tokenize(normalize(text))
    phrase = period_at(tokens, 0, NEW_YEAR, detect_language(text))
    assert phrase.end == len(tokens)
    assert " ".join(f"{period.start}..{period.end}" for period in phrase.readings) == ranges


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,200", 1200),
        ("2.5k", 2500),
        ("0.10", Decimal("0.10")),
        ("-3", -3),
        ("twenty-five", 25),
        ("1.2 million", 1_200_000),
        ("twice", 2),
        ("3만 5천", 35_000),
        ("다섯 명", 5),
    ],
)
def test_number(text, value):
    tokens = tokenize(text)
    number = number_at(tokens, 0, detect_language(text))
    assert (number.value, number.end) == (value, len(tokens))
