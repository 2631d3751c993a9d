"""Words that are a value and something else too: a change ("gain") or the role of a key ("supervisors").

A `doubtful` part is always asked about; a `homonym` only if the question works with its other meaning too.
"""

from t2sql.plan.lattice import Lattice
from t2sql.plan.parts import Part
from t2sql.plan.schema import Schema


def mark_homonyms(lattice: Lattice, schema: Schema) -> None:
    for start, end, value in list(lattice.all()):
        if value.tag == "value":
            for rival in lattice.covering(start, end):
                if rival.tag == "change":
                    _mark_change(lattice, start, end, value, rival)
                elif (
                    rival.via
                    and rival.model == value.model
                    and value.traits & {"plural", "loose"} == {"plural"}
                ):
                    _mark_role(lattice, schema, start, end, value, rival)


def _mark_change(lattice: Lattice, start: int, end: int, value: Part, change: Part) -> None:
    before, after = lattice.ending(start), lattice.starting(end)
    filters = any(part.tag == "not" or part.arg in ("for", "from", "only") for part in before)
    named = any(part.field == value.field for part in before + after)
    if filters or named or any(part.tag == "model" for part in after):
        lattice.spans[start].remove((end, change))
        return
    phrase = lattice.phrase(start, end)
    synonyms = lattice.words.phrases("operators", f"change:{change.arg}")
    others = [word for word in synonyms if " " not in word and word != phrase.lower()]
    # Straight after a measure it reads as a change, even where no rule can compute one.
    trait = "doubtful" if any(part.tag == "measure" for part in before) else "homonym"
    _mark(lattice, start, end, trait, (*others[:1], phrase.title()))


def _mark_role(lattice: Lattice, schema: Schema, start: int, end: int, value: Part, role: Part) -> None:
    before, after = lattice.ending(start), lattice.starting(end)
    if all(part.field != value.field for part in before + after):
        words, (holder, _, key) = lattice.words, role.via[0].rpartition(".")
        rows, column = schema.name(words, value.model), schema.name(words, value.model, value.column)
        options = (f"{rows} with {column} {value.values[0]}", schema.name(words, holder, key))
        _mark(lattice, start, end, "doubtful", options)


def _mark(lattice: Lattice, start: int, end: int, trait: str, options: tuple[str, ...]) -> None:
    lattice.spans[start] = [
        (reach, part.but(trait, options=options) if reach == end else part)
        for reach, part in lattice.spans[start]
    ]
