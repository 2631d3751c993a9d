"""Figures over the log, in total and by domain, and the terms that questions failed on."""

import heapq
import json
import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from t2sql.history.filters import NO_DOMAIN, Filter
from t2sql.history.reach import ReadableRoles


@dataclass(frozen=True)
class Figures:
    questions: int
    answered: int  # with rows, or rightly with none
    share_answered: float | None
    mean_confidence: float | None  # of the questions that have one
    mean_seconds: float | None
    p95_seconds: float | None  # by nearest rank
    tokens: int
    cost_usd: float
    unpriced: int  # questions whose cost is unknown, and so not in `cost_usd`


@dataclass(frozen=True)
class Gap:
    """Unanswered questions that lacked one term or, with no term, that stopped for one reason."""

    term: str | None
    failure: str
    questions: int
    example: str  # the latest
    example_id: int


@dataclass(frozen=True)
class Statistics:
    total: Figures
    domains: dict[str, Figures]  # busiest first; a question counts in each domain that it used
    gaps: tuple[Gap, ...]  # commonest first


class _Sums(NamedTuple):
    """Over the entries that have the very same set of domains."""

    domains: str
    questions: int
    answered: int
    confidence: float
    with_confidence: int
    seconds: float
    tokens: float
    cost_usd: float
    priced: int


def gather(
    log: sqlite3.Connection, matching: Filter, reach: ReadableRoles | None, max_gaps: int
) -> Statistics:
    condition, parameters = matching.as_sql(reach, questions_only=True)
    query = f"""
        select domains, count(*), count(*) - count(failure), total(confidence), count(confidence),
            total(seconds), total(tokens), total(cost_usd), count(cost_usd)
        from entries indexed by entries_by_domains where {condition} group by domains"""
    groups = list(map(_Sums._make, log.execute(query, parameters)))
    by_domain = defaultdict(list)
    for group in groups:
        for domain in json.loads(group.domains) or [NO_DOMAIN]:
            by_domain[domain].append(group)

    def figures(parts: list[_Sums]) -> Figures:
        return _figures(parts, _p95(log, parts, condition, parameters))

    domains = [(domain, figures(parts)) for domain, parts in by_domain.items()]
    domains.sort(key=lambda item: (-item[1].questions, item[0]))
    return Statistics(figures(groups), dict(domains), _gaps(log, condition, parameters, max_gaps))


def _figures(parts: list[_Sums], p95_seconds: float | None) -> Figures:
    questions = sum(part.questions for part in parts)
    answered = sum(part.answered for part in parts)
    with_confidence = sum(part.with_confidence for part in parts)
    return Figures(
        questions=questions,
        answered=answered,
        share_answered=answered / questions if questions else None,
        mean_confidence=sum(part.confidence for part in parts) / with_confidence if with_confidence else None,
        mean_seconds=sum(part.seconds for part in parts) / questions if questions else None,
        p95_seconds=p95_seconds,
        tokens=int(sum(part.tokens for part in parts)),
        cost_usd=sum((part.cost_usd for part in parts), 0.0),
        unpriced=questions - sum(part.priced for part in parts),
    )


def _p95(
    log: sqlite3.Connection, parts: list[_Sums], condition: str, parameters: list[object]
) -> float | None:
    """The index has each part in order of time taken, so only the slowest twentieth is read."""
    query = f"""
        select seconds from entries indexed by entries_by_domains
        where domains = ? and {condition} order by seconds desc"""
    slowest = heapq.merge(*(log.execute(query, [part.domains, *parameters]) for part in parts), reverse=True)
    slower = sum(part.questions for part in parts) // 20
    return next((seconds for (seconds,) in islice(slowest, slower, None)), None)


def _gaps(log: sqlite3.Connection, condition: str, parameters: list[object], most: int) -> tuple[Gap, ...]:
    query = f"""
        select failure, missing, count(*), max(id) from entries indexed by entries_by_gap
        where failure is not null and {condition} group by failure, missing"""
    counts: Counter[tuple[str | None, str | None]] = Counter()
    latest: dict[tuple[str | None, str | None], tuple[int, str]] = {}
    for failure, missing, questions, last_id in log.execute(query, parameters):
        for term in json.loads(missing) or [None]:
            key = term, None if term else failure
            counts[key] += questions
            latest[key] = max(latest.get(key, (0, "")), (last_id, failure))
    gaps = []
    for key in heapq.nlargest(most, counts, key=lambda key: (counts[key], latest[key])):
        last_id, failure = latest[key]
        [example] = log.execute("select question from entries where id = ?", [last_id]).fetchone()
        gaps.append(Gap(key[0], failure, counts[key], example, last_id))
    return tuple(gaps)
