"""Measures that are made of others: shares, ratios, changes, windows, and averages of totals."""

from dataclasses import replace
from functools import partial
from itertools import count, takewhile
from typing import cast

from t2sql.catalog.roles import naming
from t2sql.language.calendar_words import UNITS
from t2sql.language.forms import name_words, singular
from t2sql.plan.meaning import (
    TIME_UNITS,
    By,
    Computed,
    Did,
    Elapsed,
    Given,
    Head,
    Modifier,
    Movement,
    Phrase,
    Portion,
    Related,
    Remark,
    Total,
    When,
    Window,
    Without,
    Word,
    category_of,
    having,
    is_measure,
    is_time,
    nodes_in,
    parted,
    replaced,
    word_of,
    words_in,
)
from t2sql.plan.periods import shifted, unit_of
from t2sql.plan.resolve import measures, rankings
from t2sql.plan.resolve.dates import period_before
from t2sql.plan.resolve.reading import Objection, Reading
from t2sql.plan.resolve.referents import first_named
from t2sql.query.periods import start_of
from t2sql.query.types import (
    Aggregate,
    Calculation,
    Change,
    Compare,
    Conditions,
    Earlier,
    Function,
    Grain,
    Group,
    Measure,
    Moving,
    Operator,
    Period,
    Query,
    Rollup,
    Running,
    Share,
)
from t2sql.query.walk import fields_of


def portion(reading: Reading, head: Portion, outer: tuple[Modifier, ...]) -> "measures.Measured":
    """The part is what the question says of the whole, or else what restricts it last."""
    whole, outer = (head.whole, outer) if head.whole else _whole_of_rate(reading, head, outer)
    whole = whole if is_measure(whole) else Phrase(Total("share", whole))
    part, outer = _without_times(head.part, outer)
    if not part:
        whole, part, outer = _part_of(reading, head.word, whole, outer)
    whole = whole._replace(head=_counted(whole.head))
    found = measures.measured(reading, having(whole, *outer))
    if not reading.schema.tallies(found.measure):
        raise reading.unfit(head.word)
    narrower = measures.measured(reading, having(whole, *outer, *part)) if part else found
    where = tuple(it for it in narrower.where if it not in found.where)
    if narrower.groups != found.groups and all(getattr(it, "op", "") == "not_null" for it in where):
        where = ()  # the groups are the parts
    if not (where or narrower.groups) or narrower.measure != found.measure:
        raise reading.unfit(head.word)
    within = () if where else _wholes(reading, head.word, having(whole, *outer, *part), narrower.groups)
    return found._replace(measure=Share(found.measure, where, within), groups=narrower.groups, shown=())


def _wholes(reading: Reading, word: Word, phrase: Phrase, groups: tuple[Group, ...]) -> tuple[Group, ...]:
    """The groups within which the shares add up to one: "by size in each town", or else each period."""
    bare, said = measures.taken_apart(phrase)
    parts, rest = parted(said, lambda it: isinstance(it, By) and it.how == "group")
    if sum(not is_time(it) for it in parts) > 1:  # "by size by town" may be within each of either
        reading.doubt("unclear", word)
    is_nested = parts and any(isinstance(it, By) for it in rest)
    within = measures.measured(reading, having(bare, *rest)).groups if is_nested else ()
    within = within or tuple(it for it in groups if it.grain)
    return within if len(within) < len(groups) else ()


def computed(reading: Reading, head: Computed, outer: tuple[Modifier, ...]) -> "measures.Measured":
    sides = [measures.measured(reading, having(side, *outer)) for side in (head.left, head.right)]
    both = measures.combined(reading, sides)
    if len(both.measures) != 2 or both.measures[0] == both.measures[1]:
        raise reading.unfit(sides[1].word)
    measure = Calculation(both.measures[0], cast(Operator, head.operator), both.measures[1])
    return sides[0]._replace(measure=measure, where=both.where)


def movement(reading: Reading, head: Movement, outer: tuple[Modifier, ...]) -> "measures.Measured":
    """Between two periods, or from each period to the next."""
    word, (of, modifiers) = head.word, measures.taken_apart(having(head.of, *outer))
    whens, rest = parted(modifiers, lambda it: isinstance(it, When))
    if "Value" in word.rivals:  # "Growth" may be a plan
        other = next((it for it in reading.vocabulary.phrases("changes") if it != word.text.lower()), "")
        reading.doubt("unclear", word, [other, word.text.title()])
    is_pair = [it.conjunction for it in cast(tuple[When, ...], whens)] == ["versus"]
    is_series = (head.grain and not is_pair) or any(map(is_time, rest))
    relative = tuple(reading.vocabulary.phrases("relative"))
    if any(map(is_time, rest)) and any(it.text.lower().startswith(relative) for it in words_in(whens)):
        raise reading.unfit(word)  # by quarter, "the previous quarter" is the one before each
    in_clauses = tuple(it for it in nodes_in(rest) if isinstance(it, When) and it.conjunction == "versus")
    if not is_series and (pair := two_periods(reading, cast(tuple[When, ...], whens) or in_clauses[:1])):
        said = [(*rest, When((it,))) if whens else replaced(rest, in_clauses[0], When((it,))) for it in pair]
        sides = [measures.measured(reading, of._replace(modifiers=it)) for it in said]
        both = measures.combined(reading, sides)
        before, now = both.measures[0], both.measures[-1]
        difference = Calculation(now, "-", before)
        found = sides[0]._replace(where=both.where, shown=(before, now))
        return _as_asked(reading, word, found, difference, Calculation(difference, "/", before))
    found = measures.measured(reading, of._replace(modifiers=modifiers))
    grains = [it.grain for it in found.groups if it.grain]
    stated = [it.periods[0] for it in cast(tuple[When, ...], whens)]
    unit = stated[0].period.unit if len(stated) == 1 and stated[0].period else ""
    grain = head.grain or (grains[0] if grains else unit)
    if grain not in UNITS or any(isinstance(it, Share | Change) for it in (found.measure, *found.shown)):
        raise reading.unfit(word, "no_base_period")
    periods = [it for it in found.where if isinstance(it, Period)]
    if not grains and any(it.end and it.end > reading.probes.today for it in periods) and unit == grain:
        reading.doubt("unfinished", stated[0])  # "growth this year" sets a part of a year against a whole one
    changes = (Change(found.measure, cast(Grain, grain), relative) for relative in (False, True))
    return _as_asked(reading, word, found._replace(shown=(found.measure,)), *changes)


def window(reading: Reading, head: Window, outer: tuple[Modifier, ...]) -> "measures.Measured":
    bare, said = measures.taken_apart(having(head.of, *outer))
    said = tuple(it._replace(tie="in") if isinstance(it, When) and it.tie == "as_of" else it for it in said)
    found = measures.measured(reading, having(bare, *said))
    grains, grain = [it.grain for it in found.groups if it.grain], cast(Grain, head.grain)
    if head.function == "earlier":
        is_dated = grains or any(isinstance(it, Period) and it.start and it.end for it in found.where)
        if not is_dated:
            raise reading.unfit(found.word, "no_base_period")
        ends = [it.end for it in found.where if isinstance(it, Period) and it.end]
        if not grains and any((it - reading.probes.today).days > 1 for it in ends):
            reading.doubt("unfinished", next((word_of(it) for it in said if is_time(it)), found.word))
        return found._replace(shown_after=(Earlier(found.measure, grain, head.size),))
    if head.function == "running":
        if not grains or not reading.schema.tallies(found.measure):
            raise reading.unfit(found.word, "no_time_group")
        _check_start(reading, found, said)
        return found._replace(measure=Running(found.measure, grain or None), where=_dated(reading, found))
    if not grains and grain:
        found = found._replace(groups=(*found.groups, Group(None, grain)))
    elif not grains or grain not in ("", grains[0]):
        raise reading.unfit(found.word, "no_time_group")
    return found._replace(measure=Moving(found.measure, head.size))


def _dated(reading: Reading, found: "measures.Measured") -> Conditions:
    """Its conditions, without the rows that have no date to be placed by."""
    if any(isinstance(it, Period) for it in found.where):
        return found.where
    own = measures.own_time(reading, found.model, found.measure)
    times = filter(None, (it.field or own for it in found.groups if it.grain))
    return (*found.where, *(Compare(it, "not_null") for it in times if not reading.column(it).not_null))


def _check_start(reading: Reading, found: "measures.Measured", said: tuple[Modifier, ...]) -> None:
    """The "cumulative members in 2024" may begin with those that there were already."""
    is_cut = any(isinstance(it, Period) and it.start for it in found.where)
    is_stock = isinstance(found.measure, Aggregate) and found.measure.function == "count"
    if (
        is_cut
        and is_stock
        and reading.schema.is_entity(found.model)
        and not any(isinstance(it, Did) for it in said)
    ):
        reading.doubt("unclear", found.word, [reading.ask("new", term=found.word.text)])


def ranges_over_groups(reading: Reading, total: Total, modifiers: tuple[Modifier, ...]) -> bool:
    """ "Average monthly revenue" averages totals. "Average order total per month" averages rows."""
    found = [it for it in modifiers if isinstance(it, By) and it.how in ("per", "every")]
    word, category = word_of(total.of.head), category_of(total.of)
    if not found or category not in ("Column", "Metric"):
        return bool(found) and not isinstance(total.of.head, Elapsed)
    per, nouns = found[0].what, {it for each in word.referents for it in reading.schema.noun(each.model)[-1:]}
    is_of_one_row = not set(map(singular, name_words(word.text)[:-1])).isdisjoint(map(singular, nouns))
    if category == "Metric":
        if is_of_one_row and "Column" in word.rivals:
            raise reading.unfit(word)
        return not _is_average(reading, word)
    is_amount = not is_of_one_row and any(naming.adds_up(reading.column(it)) for it in word.referents)
    if not is_amount or is_own_row(word, found[0]):
        return False
    if category_of(per) == "Column":
        return _is_identifier(reading, per)
    if category_of(per) in TIME_UNITS and (total.function == "avg" or found[0].how == "every"):
        return True
    start, each = (
        reading.text.lower().rfind("per ", 0, word_of(per).start),
        reading.ask("each", term=word_of(per).text),
    )
    questions = [reading.reworded({word: reading.ask("total", term=word.text)})]
    questions += [reading.text[:start] + each + reading.text[word_of(per).end :]] * (start >= 0)
    reading.doubts.append(Objection("which_average", word, questions))
    return False


def is_own_row(column: Word, group: Modifier) -> bool:
    """The "average salary per employee" has no groups: each salary is one employee's."""
    if not (isinstance(group, By) and group.how == "per" and category_of(group.what) == "Entity"):
        return False
    models = {it.model for it in word_of(group.what.head).referents if not it.role}
    return any(it.model in models for it in column.referents)


def rollup(reading: Reading, total: Total, modifiers: tuple[Modifier, ...]) -> "measures.Measured":
    ranging = next(it for it in modifiers if isinstance(it, By) and it.how in ("per", "every"))
    word, inner = (
        word_of(ranging.what),
        total.of._replace(modifiers=tuple(it for it in modifiers if it is not ranging)),
    )
    outer = measures.measured(reading, inner)
    if is_time(ranging) and word.text.lower() in name_words(outer.model):
        reading.doubt("which_average", word)  # in a `monthly_bills`, each row is monthly already
    found = measures.measured(reading, having(inner, ranging._replace(how="each")))
    per = tuple(it for it in found.groups if it not in outer.groups)
    if (
        not per
        or found.shown
        or (
            category_of(ranging.what) == "Column"
            and not (reading.schema.counts(found.measure) or _is_identifier(reading, ranging.what))
        )
    ):
        raise reading.unfit(word, "which_average")  # it may be of each type's rows, or of their totals
    referent = reading.referents.get(word)
    if referent and referent.kind != "column" and len(reading.schema.key(referent.model)) == 1:
        per = per[:1]
    if total.function != "max" and reading.schema.tallies(found.measure):
        if per[0].grain:
            reading.checks.append(partial(_check_fills_period, reading, word, found, per[0], outer.groups))
        elif referent and referent.kind != "column" and per[0].field and reading.schema.counts(found.measure):
            own = tuple(
                it
                for it in found.where
                if all(f and f.model == referent.model and not f.via for f in fields_of(it) or [None])
            )
            given = Given(word, referent.model, (Group(replace(per[0].field, via=())),), own)
            reading.checks.append(
                partial(
                    rankings.check_none_is_empty, reading, given, found._replace(groups=per), "empty_groups"
                )
            )
    known = tuple(Compare(it.field, "not_null") for it in per[:1] if it.field and not it.grain)
    measure = Rollup(
        cast(Function, total.function),
        measures.narrowed(found.measure, known),
        per,
        total.fraction,
        "with_zero" in reading.remarks,
    )
    return found._replace(measure=measure, groups=outer.groups)


def _is_identifier(reading: Reading, column: Phrase) -> bool:
    return all(naming.is_identifier(reading.column(it)) for it in word_of(column.head).referents)


def _is_average(reading: Reading, word: Word) -> bool:
    metrics = [reading.schema.catalog.metrics.get(it.name) for it in word.referents]
    return any(it and (it.type == "ratio" or it.measures[0].agg == "average") for it in metrics)


def _counted(head: Head) -> Head:
    """A share of rows is a share of their number, even where they are amounts of money."""
    if isinstance(head, Total) and head.function == "share":
        return head._replace(function="implied" if category_of(head.of) == "Column" else "count")
    return head


def _whole_of_rate(
    reading: Reading, head: Portion, outer: tuple[Modifier, ...]
) -> tuple[Phrase, tuple[Modifier, ...]]:
    """A "cancellation rate" is of the rows that are named beside it, or of those that can be cancelled."""
    beside = [it for it in outer if isinstance(it, Related) and it.tie in ("adjective", "of")]
    if any(category_of(it.other) == "Flag" for it in beside):
        reading.doubt("which_part", head.word)  # the "on-time delivery rate" is no delivery rate
    for owner in beside:
        if category_of(owner.other) == "Entity" and not owner.other.modifiers:
            return owner.other._replace(quantifier=""), tuple(it for it in outer if it is not owner)
    said = word_of(head.part)
    usable = [it for it in said.referents if it.kind in ("value", "flag") or it.column]
    return Phrase(reading.stand_in(head.word, "Entity", first_named(reading, said, usable).model)), outer


def _without_times(
    part: tuple[Modifier, ...], outer: tuple[Modifier, ...]
) -> tuple[tuple[Modifier, ...], tuple[Modifier, ...]]:
    """In "what share were cancelled in May", May is of the whole, unless the verb has a date of its own."""
    kept: list[Modifier] = []
    for modifier in part:
        clause = modifier.modifier if isinstance(modifier, Without) else modifier
        if isinstance(clause, Did) and clause.verb.category != "Verb":
            times, rest = parted(clause.parts, is_time)
            if rest or clause.verb.referents:
                outer, inner = (*outer, *times), clause._replace(parts=rest)
                modifier = modifier._replace(modifier=inner) if isinstance(modifier, Without) else inner
        kept.append(modifier)
    return tuple(kept), outer


def _part_of(
    reading: Reading, word: Word, whole: Phrase, outer: tuple[Modifier, ...]
) -> tuple[Phrase, tuple[Modifier, ...], tuple[Modifier, ...]]:
    bare, said = measures.taken_apart(having(whole, *outer))
    is_split = any(isinstance(it, By) and not is_time(it) for it in said) or any(
        isinstance(part, By) for it in said if isinstance(it, Did) for part in it.parts
    )
    found, _ = parted(
        said, lambda it: not isinstance(it, By | When | Remark) and getattr(it, "tie", "") != "of"
    )
    found = tuple(
        it for it in found if not (isinstance(it, Did) and any(isinstance(p, By) for p in it.parts))
    )
    clauses = [it for it in found if isinstance(it, Did) or getattr(it, "tie", "") != "adjective"]
    if not found or (
        is_split
        and not any(isinstance(it, Did) and it.mood != "adjective" for it in found)
        and reading.choose(word, "part", (True, False), None)
    ):
        return whole, (), outer
    if len(clauses or found) > 1 and not isinstance(clauses[-1] if clauses else None, Did):
        reading.doubt("which_part", word)
    part = (clauses or found)[-1]
    kept, rest = _without_times((part,), tuple(it for it in said if it is not part))
    return bare, kept, rest


def two_periods(reading: Reading, whens: tuple[When, ...]) -> tuple[Word, Word] | None:
    """The earlier first. "From 2023 to 2024" is a range elsewhere."""
    words = [word for when in whens for word in when.periods]
    if len(words) == 1 and words[0].period and words[0].period.ends:
        phrase = words[0].period
        words = [
            replace(words[0], period=replace(phrase, readings=(it,), ends=None, unit=unit_of(it)))
            for it in phrase.ends or ()
        ]
    if len(words) != 2:
        return None
    words.sort(key=lambda it: it.category == "Earlier")
    if words[1].category == "Earlier" and words[0].period:
        words[1] = period_before(reading, words[0], words[1])
    starts = [it.period.readings[0].start if it.period and it.period.readings else None for it in words]
    if not (starts[0] and starts[1]) or len({bool(it.period and it.period.yearless) for it in words}) > 1:
        raise reading.unfit(words[1])
    return (words[0], words[1]) if starts[0] < starts[1] else (words[1], words[0])


def _as_asked(
    reading: Reading, word: Word, found: "measures.Measured", difference: Measure, rate: Measure
) -> "measures.Measured":
    """Both are shown. The one that was asked for is the one to rank by."""
    is_rate = "relative" in reading.remarks or (
        word.arg in ("rate", "grow") and "absolute" not in reading.remarks
    )
    if word.arg != "rate" and reading.remarks.isdisjoint(("absolute", "relative")):
        reading.checks.append(partial(_check_not_ranked, reading, word, (difference, rate)))
    found = found._replace(word=word, is_falling=word.arg == "down")
    if is_rate:
        return found._replace(measure=rate, shown=(*found.shown, difference))
    return found._replace(measure=difference, shown_after=(rate,))


def _check_not_ranked(reading: Reading, word: Word, changes: tuple[Measure, Measure]) -> None:
    """What "grew the most" may have done so in absolute terms or in percent."""
    tests = [it.measure for it in reading.query.having if it.value != 0]
    if any(it in changes for it in (*(order.by for order in reading.query.order), *tests)):
        reading.doubt_whole(word, "absolute", "relative")


def _check_fills_period(
    reading: Reading, word: Word, found: "measures.Measured", unit: Group, outer: tuple[Group, ...]
) -> None:
    """A daily average depends on whether the days with no rows count, unless each day has some."""
    if not reading.remarks.isdisjoint(("with_zero", "without_zero")) or not unit.grain:
        return

    def groups_with_rows(per: tuple[Group, ...], where: Conditions) -> int:
        return (
            (reading.probes.count(Query((Rollup("count", found.measure, per),), where=where)) or 0)
            if per
            else 1
        )

    periods = tuple(it for it in found.where if isinstance(it, Period))
    units: int | None
    if periods and (start := periods[0].start) and (end := periods[0].end):
        days = (shifted(start_of(start, unit.grain), unit.grain, step) for step in count())
        units = sum(1 for _ in takewhile(lambda day: day < end and day <= reading.probes.today, days))
    elif found.where != periods or outer:
        units = groups_with_rows((unit,), periods)
    else:
        units = None if unit.grain in ("day", "week") else 0
    each = 1 if any(it.grain for it in outer) else groups_with_rows(outer, found.where)
    cells = (unit,) if any(it.grain for it in outer) else (*outer, unit)
    if units is None or (units and groups_with_rows(cells, found.where) < units * each):
        reading.doubt_whole(word, "with_zero", "without_zero", code="empty_groups")
