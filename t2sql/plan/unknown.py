"""Words that have no meaning in the project: typos to correct, and the rest to name."""

from t2sql.language.forms import is_word, singular, term_key
from t2sql.language.particles import joined
from t2sql.language.tokens import words_of
from t2sql.plan.lattice import SMALL_WORDS, TERMS, UNMENTIONED, Lattice
from t2sql.plan.parts import Decline, Part
from t2sql.plan.schema import Schema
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


def corrected(lattice: Lattice, schema: Schema, gaps: list[Gap]) -> tuple[str, tuple[str, ...]]:
    """The question without its typos, and a note for each."""
    text, notes = lattice.text, []
    for index, meant in reversed(_typos(lattice, schema, gaps).items()):
        token = lattice.tokens[index]
        text = text[: token.start] + meant + text[token.end :]
        notes.append(lattice.words.say("corrected", typed=token.text, meant=meant))
    return text, tuple(reversed(notes))


def _typos(lattice: Lattice, schema: Schema, gaps: list[Gap]) -> dict[int, str]:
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
        meant = {key: word for key, word in meant.items() if word in schema.lexicon.words} or meant
        if len(meant) == 1 and token.key not in meant.values() and not is_word(token.key):
            found[index] = meant.popitem()[1]
    return found


def declined(lattice: Lattice, schema: Schema, values: Values, gaps: list[Gap]) -> Decline:
    """Names the unknown words. For the first, it offers the nearest terms and values."""
    words, (start, end) = lattice.words, gaps[0]
    missing = [lattice.phrase(*gap) for gap in gaps]
    phrase, quoted = missing[0], ", ".join(f'"{word}"' for word in missing[:5])
    if term_key(words_of(phrase)) in schema.lexicon.terms:
        return Decline("not_understood", words.say("elsewhere", words=f'"{phrase}"'))
    column = _text_column_beside(lattice, schema, gaps[0])
    near_values = [
        m.value.replace("\t", " ") for m in values.nearest(phrase, column.column if column else None)
    ]
    near_terms = _nearest_terms(schema, phrase)
    holders = [value for value in near_values if set(words_of(phrase)) < set(words_of(value))]
    proper = not phrase.islower() and phrase.isascii() and start > 0
    near_miss = (proper and holders) or (near_terms and len(gaps) == 1 and len(words_of(phrase)) < 4)
    if not (near_miss or _is_about_data(lattice, missing)):
        return Decline("off_topic", words.say("off_topic"), missing)

    shown = list(dict.fromkeys(near_values if proper or column else near_terms + near_values))[:5]
    offered = [term for term in shown if term in near_values or len(words_of(term)) == len(words_of(phrase))]
    if not (proper or column) and all(map(is_word, words_of(phrase))):
        # An ordinary word is not a slip for a term, nor for a name that happens to hold it.
        shown = [term for term in shown if term not in near_values or fold(term) == fold(phrase)]
        offered = [term for term in offered if fold(term) == fold(phrase)]
    span = lattice.part("", start, end)
    questions = [joined(lattice.text[: span.start], term, lattice.text[span.end :]) for term in offered]
    if len(gaps) == 1 and len(holders) > 1 and proper:
        return Decline("ambiguous", words.say("ambiguous", words=quoted), missing, questions)

    small = any(part.tag in SMALL_WORDS for part in lattice.starting(start))
    like_a_value = proper or (start > 0 and near_values and not small)
    advice = [words.say("nearest", terms=", ".join(shown))] if shown else []
    if column and like_a_value and values.complete and len(gaps) == 1:
        reason = words.say(
            "unknown_value", column=schema.name(words, column.model, column.column), words=quoted
        )
        return Decline("unknown_value", " ".join([reason, *advice]), missing, questions)
    if not (shown or proper):
        advice.append(words.say("synonyms"))
    if not values.complete:
        advice.insert(0, words.say("unread"))
    return Decline(
        "not_understood", " ".join([words.say("unknown", words=quoted), *advice]), missing, questions
    )


def _text_column_beside(lattice: Lattice, schema: Schema, gap: Gap) -> Part | None:
    """The column that the unknown words may be a value of, as in "status lost"."""
    for part in lattice.ending(gap[0]) + lattice.starting(gap[1]):
        if part.tag == "column" and part.cost < 0.15 + UNMENTIONED * (part.model not in lattice.mentioned):
            return part if schema.column(part.model, part.column).kind == "text" else None
    return None


def _is_about_data(lattice: Lattice, missing: list[str]) -> bool:
    """It names something in the project, or has the form of a question about numbers."""
    nearly_known = len(missing) == 1 and missing[0].count(" ") < 2
    return any(
        part.tag in ("count", "function", "by", "rank", "much")
        or (part.period and part.period.unit != "day" and nearly_known)
        or (part.tag in TERMS and ("label" in part.traits or (part.tag != "value" and part.cost < 0.4)))
        for _, _, part in lattice.all()
    )


def _nearest_terms(schema: Schema, phrase: str) -> list[str]:
    spellings, key = schema.lexicon.spellings, term_key(words_of(phrase))
    holders = [
        spelling for known, spelling in spellings.items() if len(key) > 2 and f" {key} " in f" {known} "
    ]
    return [*holders[:3], *nearest(phrase, spellings.values(), 0.72)]


def phrases_around(lattice: Lattice, gaps: list[Gap]) -> list[str]:
    """Each gap, and each with up to three of the words on either side of it."""
    spans = (
        (a, b)
        for start, end in gaps
        for a in range(max(start - 3, 0), start + 1)
        for b in range(start + 1, min(end + 3, len(lattice.tokens)) + 1)
    )
    return list(dict.fromkeys(lattice.phrase(a, b) for a, b in spans))[:200]
