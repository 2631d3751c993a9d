"""What follows a noun or a verb: prepositions, periods, limits and groups."""

from t2sql.plan.chart import Build, Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.fiscal import fiscal_ago, fiscal_period
from t2sql.plan.meaning import (
    By,
    Dated,
    Limit,
    Matching,
    Modifier,
    Phrase,
    Related,
    Remark,
    Several,
    Tie,
    Total,
    When,
    Word,
    category_of,
    having,
    is_measure,
    word_of,
)


def _periods(first: Word, conjunction: make.Conjunction, rest: When) -> When | None:
    if first.category != rest.periods[0].category or (
        len(rest.periods) > 1 and rest.conjunction != conjunction
    ):
        return None
    return When((first, *rest.periods), conjunction)


def _amount(number: Word, unit: Word | None = None) -> Limit:
    is_repeated = number.number and number.number.counted
    return Limit("=", number, unit.arg if unit else "times" if is_repeated else "")


def _compared(word: Word, amount: Limit) -> Limit | None:
    op, _, scale = word.arg.partition(" ")
    is_year = isinstance(amount.bound, Word) and "Period" in amount.bound.rivals
    if scale == "time" or (
        is_year and not amount.unit and word.text.lower() in ("over", "within", "up to", "only", "just")
    ):
        return None
    return amount._replace(op=op, scale=scale)


def _compared_with(word: Word, other: Phrase) -> Limit | None:
    op, _, scale = word.arg.partition(" ")
    return None if word.text.lower() in ("only", "just", "within", "up to") else Limit(op, other, scale=scale)


def _by_agent(other: Phrase) -> Modifier | None:
    is_group = category_of(other) == "Entity" and not other.modifiers and other.quantifier in ("", "the")
    if is_group or (category_of(other) == "Column" and not _has_one_value(other)):
        return None
    return make.related(other, "by")


def _has_one_value(column: Phrase) -> bool:
    """ "By carrier Swift" is one group. With several values or a range, "by" still asks for each."""
    values = [it.other for it in column.modifiers if isinstance(it, Related) and it.tie == "named"]
    return len(values) == 1 and isinstance(values[0].head, Word)


def _by_date(date: Phrase) -> Dated | None:
    """ "By ship date" may pick the date of a period. "By month" groups, though a column has that name."""
    word = word_of(date.head)
    return Dated(date) if word.arg == "date" and "Unit" not in word.rivals else None


def _group(what: Phrase) -> Modifier | None:
    is_named = any(isinstance(it, Related) and it.tie == "named" for it in what.modifiers)
    is_one = is_named and (category_of(what) != "Column" or _has_one_value(what))
    return None if is_one or category_of(what) in ("Value", "Flag") else make.grouped(what)


def _across(of: Phrase, what: Phrase) -> Phrase | None:
    """A total "across regions" is split by them. An average across them is one number."""
    is_split = is_measure(of) and not (
        isinstance(of.head, Total) and of.head.function not in ("count", "total", "sum")
    )
    return make.modified(of, _group(what)) if is_split and what.quantifier not in ("all", "their") else None


def _with_text(word: Word, text: Word) -> Matching | None:
    return Matching(word.arg, text)


def _text_in(text: Word, column: Phrase) -> Modifier | None:
    """ "With 'Live' in its name"."""
    tested = make.modified(column._replace(quantifier=""), Matching("contains", text))
    return tested and Related(tested, "with")


def _prepositional(tie: Tie) -> Build:
    return lambda other: make.related(other, tie)


RULES = [
    # Periods.
    Rule("OnePeriod", "'the'? Period|Weekdays"),
    Rule(
        "OnePeriod",
        "'the' Unit 'of'? Period",
        lambda unit, word: word if word.period.unit == unit.arg else None,
    ),
    Rule("OnePeriod", "'the'? fiscal Period", fiscal_period),
    Rule(
        "OnePeriod",
        "'the'? Period 'of|in'? 'the'? fiscal Period",
        lambda part, year: fiscal_period(year, part),
    ),
    Rule("OnePeriod", "fiscal Period Period", fiscal_period),
    Rule("OnePeriod", "Fiscal", fiscal_ago),
    Rule("Periods", "OnePeriod", lambda word: When((word,))),
    Rule("Periods", "PeriodList"),
    Rule(
        "Periods",
        "'both' PeriodList",
        lambda when: when._replace(conjunction="both") if when.conjunction == "and" else None,
    ),
    Rule("Periods", "'each of' PeriodList", lambda when: when._replace(conjunction="versus")),
    Rule(
        "PeriodList",
        "OnePeriod comma? 'and' 'in'? OnePeriod",
        lambda a, b: None if make.is_open_ended(a) else _periods(a, "and", When((b,))),
    ),
    Rule("PeriodList", "OnePeriod comma? 'or' 'in'? OnePeriod", lambda a, b: _periods(a, "or", When((b,)))),
    Rule("PeriodList", "OnePeriod versus 'in'? OnePeriod", lambda a, b: _periods(a, "versus", When((b,)))),
    Rule("PeriodList", "OnePeriod ',' PeriodList", lambda a, rest: _periods(a, rest.conjunction, rest)),
    Rule("When", "in|'from|of|dated'? Periods"),
    Rule("When", "'for' Periods", lambda when: when._replace(tie="for")),
    Rule(
        "When",
        "'as of|at the end of|at end of|as at|at the close of' Periods",
        lambda when: when._replace(tie="as_of"),
    ),
    Rule(
        "When",
        "When 'and|but' When",
        lambda a, b: make.joined(a, b, "and") if make.is_open_ended(a.periods[0]) else None,
    ),
    # Limits.
    Rule("Amount", "Number Measurement?", _amount),
    Rule(
        "Amount",
        "Measurement Number",
        lambda unit, number: _amount(number, unit) if " " in unit.arg else None,
    ),
    Rule("Amount", "Article Measurement", lambda word, unit: _amount(make.number_word(word, 1), unit)),
    Rule("Limit", "Compare Amount", _compared),
    Rule("Limit", "Amount Bound", lambda amount, word: amount._replace(op=word.arg)),
    Rule(
        "Limit",
        "Number Bound Measurement",
        lambda number, word, unit: _amount(number, unit)._replace(op=word.arg),
    ),
    Rule("Limit", "'between' Amount 'and' Amount", make.between),
    Rule(
        "Limit",
        "'from'? Amount 'to|-' Amount",
        lambda a, b: None if "Period" in a.bound.rivals else make.between(a, b),
    ),
    Rule("Limit", "Limit 'and|but' Limit", lambda a, b: make.joined(a, b, "and")),
    Rule("Limit", "Limit 'or' Limit", lambda a, b: make.joined(a, b, "or")),
    Rule("Comparison", "Limit 'long|old'?"),
    Rule("Comparison", "Compare Average", _compared_with),
    Rule("Comparison", "Compare the|their? Column", lambda word, other: _compared_with(word, Phrase(other))),
    Rule(
        "Comparison",
        "Compare the|their Verb",
        lambda word, other: _compared_with(word, Phrase(other)) if word.arg.endswith("time") else None,
    ),
    # Text.
    Rule("Matching", "Text 'the word|the letter|the substring|the text|the phrase'? Quoted|Bare", _with_text),
    Rule("Postmodifier", "with 'the word'? Quoted 'in' Core", _text_in),
    # Prepositions.
    Rule("Prepositional", "'of' NP", _prepositional("of")),
    Rule("Prepositional", "in|'into' NP", _prepositional("in")),
    Rule("Prepositional", "'for' NP", _prepositional("for")),
    Rule("Prepositional", "'from' NP", _prepositional("from")),
    Rule("Prepositional", "'to' NP", _prepositional("to")),
    Rule("Prepositional", "with NP", _prepositional("with")),
    Rule("Prepositional", "'by' NP", _by_agent),
    Rule("Prepositional", "'via|through|thru|as' NP", _prepositional("as")),
    Rule("Prepositional", "named Values", _prepositional("named")),
    Rule("Prepositional", "'without|lacking' NP", lambda other: make.negated(make.related(other, "with"))),
    Rule(
        "Prepositional",
        "with Empty NP",
        lambda word, other: make.negated(make.related(other, "with")) if word.arg == "is_null" else None,
    ),
    Rule(
        "Prepositional",
        "Compare 'the'? Column 'of'? Number",
        lambda word, column, number: (
            (it := _compared(word, _amount(number))) and Related(Phrase(column, (it,)), "with")
        ),
    ),
    Rule("Phrasal", "Prepositional|When"),
    Rule("Phrasal", "not Prepositional|When", make.negated),
    Rule("Phrasal", "Prepositional 'or' Phrasal", lambda a, b: make.joined(a, b, "or")),
    Rule(
        "Phrasal",
        "Prepositional 'and|but' Phrasal",
        lambda a, b: (
            make.joined(a, b, "and")
            if getattr(a, "tie", "") != getattr(b, "tie", None) or a.tie == "with"
            else None
        ),
    ),
    Rule(
        "Exception",
        "except NP",
        lambda other: make.negated(
            make.related(other, "with" if category_of(other) == "Entity" else "be"), "except"
        ),
    ),
    Rule("Exception", "except Prepositional|When", lambda said: make.negated(said, "except")),
    # Groups.
    Rule("Group", "'by|in terms of|measured by' NP", _group),
    Rule("Group", "split NP", _group),
    Rule("NP", "NP 'across' NP", _across),
    Rule(
        "Prepositional",
        "Limit 'in|of' Column|Metric",
        lambda limit, word: make.related(Phrase(word, (limit,)), "with"),
    ),
    Rule("Group", "'per' NP", lambda what: make.grouped(what, "per")),
    Rule("Group", "'each' Unit|Cycle", lambda word: By(Phrase(word), "each")),
    Rule("Group", "'every' Unit|Cycle", lambda word: By(Phrase(word, quantifier="all"), "each")),
    Rule("Group", "Every", lambda word: By(Phrase(word), "each")),
    Rule("Group", "'at the end of|as of the end of' each Unit", lambda word: By(Phrase(word), "each")),
    Rule(
        "Group",
        "Group 'and|and then' Group",
        lambda a, b: (
            make.grouped(Phrase(Several((a.what, b.what), "and")))
            if not isinstance(a.what.head, Several)
            else None
        ),
    ),
    Rule(
        "Noun",
        "Column|Verb Unit",
        lambda date, unit: (
            None if date.form == "s" else having(Phrase(unit), Related(Phrase(date), "adjective"))
        ),
    ),
    Rule(
        "Noun", "Unit 'of' 'the'? Verb", lambda unit, date: having(Phrase(unit), Related(Phrase(date), "of"))
    ),
    Rule("Basis", "based Moment", Dated),
    Rule("Basis", "'by' Moment", _by_date),
    # All that may follow a noun or a verb.
    Rule("Adjunct", "Phrasal|Exception|Group|Basis|Comparison"),
    Rule("Adjunct", "Remark", Remark),
    Rule(
        "Adjunct", "'in' Measurement", lambda word: None if word.text in ("time", "times") else Remark(word)
    ),
    Rule("Adjunct", "'(' Adjunct ')'"),
    Rule("Postmodifier", "Adjunct|Matching"),
    Rule("Postmodifier", "Echo", Remark),
    Rule("Postmodifier", "Empty", lambda word: Matching(word.arg, word)),
    Rule("Postmodifier", "'of' Amount", lambda amount: None if "Period" in amount.bound.rivals else amount),
    Rule("Postmodifier", "'of' Limit"),
]
