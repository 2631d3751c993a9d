"""Noun phrases. A `Nominal` is a noun with its adjectives. An `NP` has its article, and what follows."""

from dataclasses import replace
from typing import cast

from t2sql.language.forms import has_word, name_words
from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.meaning import (
    By,
    Did,
    Limit,
    Modifier,
    Nth,
    Phrase,
    Referent,
    Related,
    Remark,
    Several,
    Top,
    When,
    Without,
    Word,
    category_of,
    having,
    is_measure,
    nodes_in,
    word_of,
)


def _adjective(modifier: Modifier | None, noun: Phrase) -> Phrase | None:
    """A value of the noun's own column names it: "open status"."""
    category = category_of(noun)
    if category in ("Quoted", "Something") or noun.quantifier not in ("", "distinct") or _is_followed(noun):
        return None
    orderings = (it.word.first for it in nodes_in(noun) if isinstance(it, Top | Nth))
    if isinstance(modifier, Nth) and modifier.word.stop in orderings:
        return None  # "the second highest" is a place in a ranking, and not in time
    is_value = isinstance(modifier, Related) and word_of(modifier).category in ("Value", "Quoted")
    if is_value and category == "Column" and (named := make.with_value(noun, cast(Related, modifier).other)):
        is_small = all(it.needs_noun for it in word_of(modifier).referents)  # "no country" is not Norway
        return None if is_small else named
    return make.modified(noun, modifier)


def _is_followed(noun: Phrase) -> bool:
    return (
        isinstance(noun.head, Several)
        and bool(noun.modifiers)
        and word_of(noun.modifiers[-1]).first > word_of(noun).first
    )


def _compound(owner: Phrase, noun: Phrase) -> Phrase | None:
    word, category = word_of(owner.head), category_of(noun)
    if (word.is_plural and category not in ("Column", "Value")) or category in ("Value", "Flag", "Rows"):
        return None
    return _adjective(Related(owner, "adjective"), noun)


def _state(word: Word) -> Modifier | None:
    """A participle before its noun. Where a status has that name, it is the status."""
    return (
        Did(word, mood="adjective")
        if word.form == "ed" and word.rivals.isdisjoint(("Value", "Flag"))
        else None
    )


def _owned(owner: Phrase, noun: Phrase) -> Phrase | None:
    if category_of(owner) not in ("Entity", "Value", "Column", "Cohort") or noun.quantifier:
        return None
    made = make.modified(noun, make.related(owner, "own"))
    return made and made._replace(quantifier="the")


def _most(word: Word, noun: Phrase) -> Phrase | None:
    """ "The most visits" are counted. "The most downtime" is not."""
    top = make.top(word)
    if top and category_of(noun) == "Entity" and not word_of(noun.head).is_plural:
        return (made := make.total("implied", noun)) and having(made, top)
    return top and make.limited(noun, top)


def _counted(number: Word, noun: Phrase) -> Phrase | None:
    """ "5 orders" is a limit after "with". As a subject, it is how many to rank."""
    if "Period" in number.rivals or not number.number or number.number.percent:
        return None
    return make.limited(noun, Limit("=", number))


def _first_few(number: Word, noun: Phrase) -> Phrase | None:
    is_ranked = any(isinstance(it, Top | Nth) for it in noun.modifiers)
    if (
        is_ranked
        or category_of(noun) not in ("Entity", "Column", "Unit", "Value")
        or "Period" in number.rivals
    ):
        return None
    return having(noun, Top(number, True, number))


def _events(word: Word) -> Phrase | None:
    """ "Signups" and "cancellations" are the rows that have such a date."""
    dated = [it for it in word.referents if it.column and not has_word(name_words(it.column), "ordinals")]
    if not (word.is_plural and dated) or not word.rivals.isdisjoint(("Metric", "Column", "Entity")):
        return None
    rows = tuple(Referent("model", it.model, cost=it.cost + 0.2) for it in dated)
    return Phrase(
        replace(word, category="Entity", referents=rows, rivals=frozenset()), (Did(word, mood="adjective"),)
    )


def _values(first: Phrase, conjunction: make.Conjunction, other: Phrase) -> Phrase | None:
    return (
        make.several(first, other, conjunction)
        if category_of(first) != "Flag"
        else Phrase(Several((first, other), conjunction))
    )


def _both(values: Phrase) -> Phrase | None:
    head = values.head
    return (
        values._replace(head=head._replace(conjunction="both"))
        if isinstance(head, Several) and head.conjunction == "and"
        else None
    )


def _listed(first: Phrase, rest: Phrase) -> Phrase | None:
    """A comma has the meaning of the conjunction that ends the list."""
    return make.several(first, rest, rest.head.conjunction) if isinstance(rest.head, Several) else None


def _nouns(first: Phrase, other: Phrase, conjunction: make.Conjunction = "and") -> Phrase | None:
    is_values = all(category_of(it) in ("Value", "Quoted", "Flag") and not it.modifiers for it in (first,))
    is_excepting = any(isinstance(it, Without) and it.how == "except" for it in nodes_in(first))
    is_open = is_excepting and not is_measure(other)  # "excluding red and blue vans" goes on
    return None if is_values or is_open else make.several(first, other, conjunction)


def _shared_owner(owner: Word, nouns: Phrase) -> Phrase | None:
    """ "Customer id and name"."""
    is_columns = isinstance(nouns.head, Several) and all(
        category_of(it) == "Column" and not it.modifiers for it in nouns.head.items
    )
    return having(nouns, Related(Phrase(owner), "adjective")) if is_columns and not nouns.modifiers else None


RULES = [
    # Values, alone or in a list.
    Rule("OneValue", "Value|Flag|Quoted", Phrase),
    Rule("OneValue", "honorific Value", Phrase),
    Rule(
        "OneValue",
        "'the' Value",
        lambda word: Phrase(word) if word.text != word.text.lower() or len(word.text) < 4 else None,
    ),
    Rule("Values", "'both' 'a|an' OneValue 'and' 'a|an' OneValue", lambda a, b: _values(a, "both", b)),
    Rule("Values", "'either'? 'a|an' OneValue 'or' 'a|an' OneValue", lambda a, b: _values(a, "or", b)),
    Rule("Values", "OneValue"),
    Rule("Values", "ValueList"),
    Rule("Values", "'both' ValueList", _both),
    Rule("Values", "'either' ValueList"),
    Rule("ValueList", "OneValue comma? 'and|&' OneValue", lambda a, b: _values(a, "and", b)),
    Rule("ValueList", "OneValue comma? 'or|/' OneValue", lambda a, b: _values(a, "or", b)),
    Rule("ValueList", "OneValue versus OneValue", lambda a, b: _values(a, "versus", b)),
    Rule("ValueList", "OneValue ',' ValueList", _listed),
    # Nouns.
    Rule("Noun", "Entity|Column|Metric|Money|Unit|Cycle|Rows", Phrase),
    Rule("Noun", "Column 'name|names'", lambda word: Phrase(word) if not word.is_plural else None),
    Rule("Noun", "Entity|Column named? Values", lambda noun, value: make.with_value(Phrase(noun), value)),
    Rule("Noun", "Column 'of|=' Values", lambda noun, value: make.with_value(Phrase(noun), value)),
    Rule(
        "Noun",
        "Entity 'of' Values",
        lambda noun, value: None if noun.is_plural else make.with_value(Phrase(noun), value),
    ),
    Rule(
        "Noun",
        "Values Entity",
        lambda value, noun: (
            make.with_value(Phrase(noun), value)
            if any(it.is_label for it in word_of(value).referents)
            else None
        ),
    ),
    Rule("Noun", "Column Number", lambda noun, number: having(Phrase(noun), Limit("=", number))),
    Rule(
        "Noun",
        "Entity '#|number|id'? Number",
        lambda noun, number: (
            None
            if noun.is_plural or "Period" in number.rivals
            else having(Phrase(noun), Limit("=", number, scale="key"))
        ),
    ),
    Rule("Nominal", "Noun"),
    Rule("Nominal", "Verb", _events),
    Rule("Nominal", "Value|Flag", lambda word: Phrase(word) if word.is_plural or " " in word.text else None),
    Rule("Nominal", "Adjective Nominal", _adjective),
    Rule("Nominal", "Owner Nominal", _compound),
    Rule("Nominal", "distinct Nominal", lambda noun: make.quantified(noun, "distinct")),
    Rule("Nominal", "Most Nominal", _most),
    Rule("Nominal", "Number Nominal", _first_few),
    Rule("Owner", "Entity", Phrase),
    Rule(
        "Owner", "Values Entity", lambda value, noun: make.modified(Phrase(noun), Related(value, "adjective"))
    ),
    # What stands before a noun.
    Rule("Adjective", "Values", lambda value: Related(value, "adjective")),
    Rule("Adjective", "'non' '-'? Values", lambda value: make.negated(Related(value, "adjective"))),
    Rule(
        "Adjective",
        "Values Column",
        lambda value, noun: (it := make.with_value(Phrase(noun), value)) and Related(it, "with"),
    ),
    Rule(
        "Adjective",
        "Periods own?",
        lambda when: when._replace(tie="adjective") if isinstance(when, When) else None,
    ),
    Rule(
        "Adjective",
        "Verb|New",
        lambda word: Did(word, mood="adjective") if word.category == "New" else _state(word),
    ),
    Rule("Adjective", "Echo|Aside", Remark),
    Rule("Adjective", "Every", lambda word: By(Phrase(word), "every")),
    Rule("Adjective", "Ordinal", make.nth),
    Rule("Adjective", "Superlative"),
    Rule(
        "Adjective",
        "Superlative '-'? Metric|Column|ColumnVerb",
        lambda top, by: (
            None
            if top.scale not in ("", "size")
            else Related(
                having(Phrase(by if by.category == "Metric" else replace(by, category="Column")), top), "with"
            )
        ),
    ),
    Rule("Superlative", "Rank Number?", make.top),
    Rule("Superlative", "Number Rank", lambda count, word: make.top(word, count)),
    Rule(
        "Superlative",
        "Ordinal Number",
        lambda word, count: Top(word, word.arg == "-1", count, "time") if word.arg in ("1", "-1") else None,
    ),
    Rule(
        "Superlative",
        "Number Ordinal",
        lambda count, word: Top(word, word.arg == "-1", count, "time") if word.arg in ("1", "-1") else None,
    ),
    # Articles and quantities.
    Rule("Core", "Nominal"),
    Rule("Core", "Values"),
    Rule("Core", "Something", Phrase),
    Rule(
        "Core",
        "'a|an'? Values 'as' their|the Column",
        lambda value, noun: make.with_value(Phrase(noun), value),
    ),
    Rule("Core", "the Nominal", lambda noun: make.quantified(noun, "the")),
    Rule("Core", "a Nominal|OneValue", lambda noun: make.quantified(noun, "a")),
    Rule("Core", "'all' Nominal", lambda noun: make.quantified(noun, "all")),
    Rule("Core", "their Nominal", lambda noun: make.quantified(noun, "their")),
    Rule("Core", "each Nominal|OneValue", lambda noun: make.quantified(noun, "each")),
    Rule("Core", "no Nominal|OneValue", lambda noun: make.quantified(noun, "no")),
    Rule("Core", "Core own Nominal", _owned),
    Rule("Core", "Limit 'in|of|worth of'? Nominal", lambda limit, noun: make.limited(noun, limit)),
    Rule("Core", "Number Nominal", _counted),
    Rule("Core", "Entity NounList", _shared_owner),
    Rule("Core", "NounList"),
    Rule("NounList", "NP comma? and NP", _nouns),
    Rule("NounList", "NP comma? 'or' NP", lambda a, b: _nouns(a, b, "or")),
    Rule(
        "NounList",
        "NP versus NP",
        lambda a, b: _nouns(a, b, "versus") if is_measure(a) and is_measure(b) else None,
    ),
    Rule(
        "NounList", "NP ',' NounList", lambda a, b: None if b.modifiers else _nouns(a, b, b.head.conjunction)
    ),
    Rule("Core", "'both' NounList", _both),
    Rule("NP", "Core"),
    Rule("NP", "NP Postmodifier", make.modified),
    Rule("Core", "Core own NounList", lambda owner, nouns: None if nouns.modifiers else _owned(owner, nouns)),
    Rule("Columns", "'the'? Column ',' 'the'? Column", lambda a, b: (Phrase(a), Phrase(b))),
    Rule("Columns", "Columns ',' 'the'? Column", lambda some, more: (*some, Phrase(more))),
    Rule("Core", "Columns", lambda items: Phrase(Several(items, "and")) if len(items) > 2 else None),
    Rule("Superlative", "'top' Number Rank", lambda count, word: make.top(word, count)),
    Rule(
        "Noun",
        "Money ColumnVerb",
        lambda _, word: Phrase(replace(word, category="Column")) if word.form == "ed" else None,
    ),
    Rule(
        "Nominal",
        "Function ColumnVerb",
        lambda function, word: (
            make.total(function.arg, Phrase(replace(word, category="Column"))) if word.form == "ed" else None
        ),
    ),
]
