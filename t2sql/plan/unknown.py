"""Words that have no meaning in the project: typos to correct, and the rest to name."""

from t2sql.plan.forms import is_word, singular, term_key
from t2sql.plan.parts import Decline
from t2sql.plan.schema import Schema
from t2sql.plan.tagging import SMALL_WORDS, TERMS, UNMENTIONED, Lattice
from t2sql.plan.tokens import words_of
from t2sql.plan.values import Values
from t2sql.text import fold, nearest

MIN_TYPO_LENGTH = 5
Gap = tuple[int, int]  # token indexes


def gaps_of(lattice: Lattice) -> list[Gap]:
    """The runs of tokens that the tagging with the fewest such tokens leaves out, as whole words."""
    tokens = lattice.tokens
    best: list[tuple[float, tuple[int, ...]]] = [(0.0, ())] * (len(tokens) + 1)
    for start in reversed(range(len(tokens))):
        options = [(best[end][0] + 0.01, best[end][1]) for end, _ in lattice.spans[start]]
        best[start] = min([*options, (best[start + 1][0] + 1, (start, *best[start + 1][1]))])
    gaps: list[Gap] = []
    for index in best[0][1]:
        start, end = _whole_word(lattice, index)
        if gaps and gaps[-1][1] >= start:
            start, end = gaps[-1][0], max(end, gaps.pop()[1])
        gaps.append((start, end))
    return gaps


def _whole_word(lattice: Lattice, index: int) -> Gap:
    """A Korean word, without the particles at its end."""
    tokens, start, end = lattice.tokens, index, index + 1
    if tokens[index].kind != "syllable":
        return start, end
    while tokens[start].joined and tokens[start - 1].kind == "syllable":
        start -= 1
    while end < len(tokens) and tokens[end].joined and tokens[end].kind == "syllable":
        if end - start > 1 and any(part.tag in (*SMALL_WORDS, "by") for _, part in lattice.spans[end]):
            break
        end += 1
    return start, end


def corrections(lattice: Lattice, schema: Schema, gaps: list[Gap]) -> dict[int, str]:
    """For each token that is no English word, the one known word that a slip of the finger would give."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    found = {}
    for index in (index for start, end in gaps for index in range(start, end)):
        token = lattice.tokens[index]
        proper = index > 0 and not token.text.islower()
        if token.kind != "word" or not token.key.isascii() or len(token.key) < MIN_TYPO_LENGTH or proper:
            continue
        known = [*schema.lexicon.words, *(word for keys in lattice.words.grammar.meanings for word in keys)]
        known += [form for word in schema.lexicon.words for form in (f"{word}s", word.removesuffix("s"))]
        hits = process.extract(token.key, known, scorer=OSA.distance, score_cutoff=1, limit=None)
        meant = {
            singular(word): word for word, _, _ in sorted(hits, reverse=True) if word[:1] == token.key[0]
        }
        if len(meant) == 1 and token.key not in meant.values() and not is_word(token.key):
            found[index] = meant.popitem()[1]
    return found


def declined(lattice: Lattice, schema: Schema, values: Values, gaps: list[Gap]) -> Decline:
    words = lattice.words
    missing = [lattice.phrase(start, end) for start, end in gaps]
    if term_key(words_of(missing[0])) in schema.lexicon.terms:
        return Decline("not_understood", words.say("elsewhere", words=f'"{missing[0]}"'))
    terms = [part for _, _, part in lattice.all() if part.tag in TERMS]
    operators = [
        part
        for _, _, part in lattice.all()
        if part.tag in ("count", "function", "by", "rank", "much")
        or (part.period and part.period.unit != "day" and len(gaps) == 1 and missing[0].count(" ") < 2)
    ]
    start, end = gaps[0]
    column = next(
        (
            p
            for a, b, p in lattice.all()
            if p.tag == "column"
            and p.cost < 0.15 + UNMENTIONED * (p.model not in lattice.mentioned)
            and (b == start or a == end)
        ),
        None,
    )
    if column and schema.column(column.model, column.column).kind != "text":
        column = None
    near = [
        match.value.replace("\t", " ")
        for match in values.nearest(missing[0], column.column if column else None)
    ]
    held = [value for value in near if set(words_of(missing[0])) < set(words_of(value))]
    proper = not missing[0].islower() and missing[0].isascii() and start > 0
    alike = _nearest_terms(schema, missing[0])
    if (
        not operators
        and not (alike and len(missing) == 1 and len(words_of(missing[0])) < 4)
        and not any("label" in p.traits or (p.tag != "value" and p.cost < 0.4) for p in terms)
        and not (proper and held)
    ):
        return Decline("off_topic", words.say("off_topic"), missing)
    nearest = list(dict.fromkeys([*alike, *near] if not (proper or column) else near))[:5]
    span = lattice.part("", start, end)
    # An ordinary word is not a slip for a term or a name that happens to hold it.
    ordinary = not proper and not column and all(is_word(word) for word in words_of(missing[0]))
    nearest = [term for term in nearest if not (ordinary and term in near and fold(term) != fold(missing[0]))]
    same_size = [term for term in nearest if term in near or len(words_of(term)) == len(words_of(missing[0]))]
    questions = [
        lattice.text[: span.start] + term + lattice.text[span.end :]
        for term in same_size
        if not ordinary or fold(term) == fold(missing[0])
    ]
    quoted = ", ".join(f'"{word}"' for word in missing[:5])
    if len(gaps) == 1 and len(held) > 1 and proper:
        return Decline("ambiguous", words.say("ambiguous", words=quoted), missing, questions)
    absent = (
        column
        and values.complete
        and len(gaps) == 1
        and (
            proper or (start > 0 and not any(p.tag in SMALL_WORDS for _, p in lattice.spans[start]) and near)
        )
    )
    reason = words.say("unknown", words=quoted)
    if column and absent:
        reason = words.say(
            "unknown_value", column=schema.name(words, column.model, column.column), words=quoted
        )
    sentences = [reason, *[words.say("unread")] * (not values.complete)]
    sentences += [words.say("nearest", terms=", ".join(nearest))] * bool(nearest)
    sentences += [words.say("synonyms")] * (not nearest and not proper and not absent)
    return Decline("unknown_value" if absent else "not_understood", " ".join(sentences), missing, questions)


def _nearest_terms(schema: Schema, phrase: str) -> list[str]:
    spellings, key = schema.lexicon.spellings, term_key(words_of(phrase))
    holders = [
        spelling for known, spelling in spellings.items() if len(key) > 2 and f" {key} " in f" {known} "
    ]
    return [*holders[:3], *nearest(phrase, spellings.values(), 0.72)]
