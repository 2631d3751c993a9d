"""Words that have no meaning in the project: typos to correct, and the rest to name."""

from t2sql.language.forms import is_word, singular, term_key
from t2sql.language.particles import joined
from t2sql.language.tokens import words_of
from t2sql.plan.grammar import grammar_for
from t2sql.plan.meaning import Referent
from t2sql.plan.resolve.reading import Objection
from t2sql.plan.schema import Schema
from t2sql.plan.tagger.lattice import TERMS, Lattice
from t2sql.plan.values import Values
from t2sql.text import fold, nearest

MIN_TYPO_LENGTH = 5
Gap = tuple[int, int]  # token indexes


def gaps_of(lattice: Lattice) -> list[Gap]:
    """The runs of tokens that the tagging with the fewest such tokens leaves out, as whole words."""
    tokens = lattice.tokens
    best: list[tuple[float, tuple[int, ...]]] = [(0.0, ())] * (len(tokens) + 1)
    for start in reversed(range(len(tokens))):
        words = (
            it
            for it in lattice.words[start]
            if not all(r.needs_noun for r in it.referents) or not it.referents
        )
        options = [(best[it.stop][0] + 0.01, best[it.stop][1]) for it in words]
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
        if end - start > 1 and any(not it.category[0].isupper() for it in lattice.words[end]):
            break
        end += 1
    return start, end


def corrected(lattice: Lattice, schema: Schema, gaps: list[Gap]) -> tuple[str, tuple[str, ...]]:
    """The question without its typos, and a note for each."""
    text, notes = lattice.text, []
    for index, meant in reversed(_typos(lattice, schema, gaps).items()):
        token = lattice.tokens[index]
        text = text[: token.start] + meant + text[token.end :]
        notes.append(lattice.vocabulary.say("corrected", typed=token.text, meant=meant))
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
        known = [
            *schema.lexicon.words,
            *(word for keys in grammar_for("en").phrases.meanings for word in keys),
        ]
        known += [form for word in schema.lexicon.words for form in (f"{word}s", word.removesuffix("s"))]
        hits = process.extract(token.key, known, scorer=OSA.distance, score_cutoff=1, limit=None)
        meant = {
            singular(word): word for word, _, _ in sorted(hits, reverse=True) if word[:1] == token.key[0]
        }
        meant = {key: word for key, word in meant.items() if word in schema.lexicon.words} or meant
        if len(meant) == 1 and token.key not in meant.values() and not is_word(token.key):
            found[index] = meant.popitem()[1]
    return found


def objection_to(lattice: Lattice, schema: Schema, values: Values, gaps: list[Gap]) -> Objection:
    """Names the unknown words. For the first, it offers the nearest terms and values."""
    vocabulary, (first, stop) = lattice.vocabulary, gaps[0]
    missing = [lattice.phrase(*gap) for gap in gaps]
    phrase, quoted = missing[0], ", ".join(f'"{word}"' for word in missing[:5])
    if term_key(words_of(phrase)) in schema.lexicon.terms:
        return Objection("elsewhere", words=f'"{phrase}"')
    column = _text_column_beside(lattice, schema, gaps[0])
    near_values = [
        it.value.replace("\t", " ") for it in values.nearest(phrase, column.column if column else None)
    ]
    near_terms = _nearest_terms(schema, phrase)
    holders = [value for value in near_values if set(words_of(phrase)) < set(words_of(value))]
    is_proper = not phrase.islower() and phrase.isascii() and first > 0
    is_near_miss = (is_proper and holders) or (near_terms and len(gaps) == 1 and len(words_of(phrase)) < 4)
    if not (is_near_miss or _is_about_data(lattice, missing)):
        return Objection("off_topic", missing=missing)

    shown = list(dict.fromkeys(near_values if is_proper or column else near_terms + near_values))[:5]
    offered = [term for term in shown if term in near_values or len(words_of(term)) == len(words_of(phrase))]
    if not (is_proper or column) and all(map(is_word, words_of(phrase))):
        # An ordinary word is not a slip for a term, nor for a name that happens to hold it.
        shown = [term for term in shown if term not in near_values or fold(term) == fold(phrase)]
        offered = [term for term in offered if fold(term) == fold(phrase)]
    before, after = lattice.text[: lattice.tokens[first].start], lattice.text[lattice.tokens[stop - 1].end :]
    questions = [joined(before, term, after) for term in offered]
    if len(gaps) == 1 and len(holders) > 1 and is_proper:
        return Objection("ambiguous", None, questions, missing=missing, words=quoted)

    advice = [vocabulary.say("nearest", terms=", ".join(shown))] if shown else []
    if column and (is_proper or (first > 0 and near_values)) and values.complete and len(gaps) == 1:
        name = schema.names.plain(vocabulary, column.model, column.column)
        return Objection(
            "unknown_value", None, questions, missing=missing, advice=advice, column=name, words=quoted
        )
    if not (shown or is_proper):
        advice.append(vocabulary.say("synonyms"))
    if not values.complete:
        advice.insert(0, vocabulary.say("unread"))
    return Objection("unknown", None, questions, missing=missing, advice=advice, words=quoted)


def _text_column_beside(lattice: Lattice, schema: Schema, gap: Gap) -> Referent | None:
    """The column that the unknown words may be a value of, as in "status lost"."""
    beside = (word for word in lattice.ending(gap[0]) + lattice.starting(gap[1]) if word.category == "Column")
    found = [it for word in beside for it in word.referents if it.cost < 0.15]
    found.sort(key=lambda it: it.model not in lattice.mentioned)
    return next((it for it in found[:1] if schema.column(it.model, it.column).kind == "text"), None)


def _is_about_data(lattice: Lattice, missing: list[str]) -> bool:
    """It names something in the project, or has the form of a question about numbers."""
    is_nearly_known = len(missing) == 1 and missing[0].count(" ") < 2
    return any(
        word.category in ("Function", "Rank", "Much", "Number_of", "count")
        or (word.period and word.period.unit != "day" and is_nearly_known)
        or (
            word.category in TERMS
            and any(
                (it.is_label and not it.needs_noun) or (it.kind != "value" and it.cost < 0.4)
                for it in word.referents
            )
        )
        for word in lattice.all()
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
