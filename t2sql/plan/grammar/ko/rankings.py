"""Rankings. One with no 가장 and no number is `Vaguely` said: it needs a number after its noun."""

from t2sql.plan.chart import Rule
from t2sql.plan.grammar import constructors as make
from t2sql.plan.grammar.ko.phrases import has_tie, is_amount, is_split, kind_of, preceded, said_about, tops_in
from t2sql.plan.meaning import (
    Limit,
    Modifier,
    Phrase,
    Related,
    Top,
    Total,
    When,
    Word,
    category_of,
    having,
    is_measure,
    replaced,
)

PLAIN_SCALES = ("many", "high", "size")  # of adjectives that fit any measure


def top_of(word: Word) -> Top:
    """`word` is a `More` or a `Much`."""
    direction, scale = word.arg.split()
    return Top(word, direction == "desc", scale="" if scale in ("many", "high") else scale)


def ranked(measure: Phrase, top: Top | None) -> Phrase | None:
    """Rows that are amounts of money may be counted or added up."""
    if top is None or is_split(measure) or any(isinstance(it, Limit | Top) for it in measure.modifiers):
        return None
    if category_of(measure) == "Entity":
        return Phrase(Total("either", measure), (top,))
    return having(measure, top) if is_amount(measure) or kind_of(measure) == "date" else None


def ranked_by(measure: Phrase, top: Top | None) -> Modifier | None:
    made = ranked(measure, top)
    return made and Related(made, "with")


def _counted(phrase: Phrase | None, count: Word) -> Phrase | None:
    """ "가장 비싼 상품 3개": the number says how many its one ranking keeps. 2위 is not the first two."""
    if phrase is None or is_measure(phrase) or count.text.endswith("위") or "Period" in count.rivals:
        return None
    tops = list(tops_in(tuple(it for it in phrase.modifiers if not has_tie(it, "of", "adjective"))))
    if len(tops) != 1 or tops[0].count or not (count.number and count.number.value > 0):
        return None
    return replaced(phrase, tops[0], tops[0]._replace(count=count))


def _by_criterion(by: Phrase, top: Top) -> Modifier | None:
    """ "매출 상위 5개", "매출 1위"."""
    return ranked_by(by, top) if top.count or not top.is_open else None


def _winning(word: Word, by: Phrase, noun: Phrase) -> Phrase | None:
    """ "최고 매출 국가"."""
    top, is_thing = make.top(word), kind_of(noun) in ("thing", "event", "text") or category_of(noun) == "Unit"
    return preceded(ranked_by(by, top), noun) if top and is_thing else None


def _superlative(degree: Word, word: Word, noun: Phrase) -> Phrase | None:
    """ "가장 많은 매출", "가장 높은 가격". Of a kind of thing, 가장 많은 is the most common."""
    top, scale = top_of(word), word.arg.split()[1]
    if (
        degree.arg != "most"
        or scale not in PLAIN_SCALES
        or any(isinstance(it, When) for it in said_about(noun))
    ):
        return None
    if kind_of(noun) == "text":
        return having(noun, top._replace(scale="count")) if scale == "many" else None
    if category_of(noun) == "Entity" and scale != "many":
        return None
    return ranked(noun, top._replace(scale=""))


RULES = [
    Rule("Top", "Rank Number?", make.top),
    Rule("Top", "Winner", make.top),
    Rule("Ranking", "Top of?", lambda top: top if top.count else None),
    Rule("Ranking", "Superlative", make.top),
    Rule("Ranking", "NP basis|subject? Top '의|인'?", _by_criterion),
    Rule("Vaguely", "NP basis? Rank", lambda by, word: ranked_by(by, make.top(word))),
    Rule("Vaguely", "Rank", make.top),
    Rule("Vaguely", "Recent", lambda word: Top(word, True, scale="time")),
    Rule("Vague", "Vaguely NP|Placeholder", preceded),
    Rule("Vague", "Adnominal Vague", preceded),
    Rule("NP", "Ranking NP|Placeholder", preceded),
    Rule("NP", "Winner Noun Nominal", _winning),
    Rule("NP", "Degree More NP", _superlative),
    Rule("NP", "NP|Vague Number", _counted),
    Rule(
        "NP",
        "NP Rank Number",
        lambda noun, word, count: _counted(noun, count) if "desc" in word.arg else None,
    ),
    Rule(
        "NP",
        "Vaguely|Relative Number of? NP",
        lambda said, count, noun: _counted(preceded(said, noun), count),
    ),
]
