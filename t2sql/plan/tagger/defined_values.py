"""Reads a glossary term as the value that it stands for, where the question names that value's column."""

import re

from t2sql.language.forms import term_key
from t2sql.language.tokens import words_of
from t2sql.plan.meaning import Referent
from t2sql.plan.schema import Schema
from t2sql.plan.tagger.lattice import Lattice

_EQUALITY = re.compile(r"""["`]?(\w+)["`]? = '([^'\\]*)'""")


def add_defined_values(lattice: Lattice, schema: Schema) -> None:
    """With "online" defined as `channel = 'web'`, "channel online" and "channel is online" name `web`."""
    for flag in [word for word in lattice.all() if word.category == "Flag"]:
        term = schema.catalog.terms.get(term_key(words_of(flag.text)))
        if not term or term.kind != "condition":
            continue
        equality = _EQUALITY.fullmatch(schema.column(term.model, term.column).expression or "")
        before = (word for at in (flag.first, flag.first - 1) for word in lattice.ending(at))
        named = {
            (it.model, it.column) for word in before if word.category == "Column" for it in word.referents
        }
        if equality and (term.model, column := equality[1].lower()) in named:
            replaced = [word for word in lattice.covering(flag.first, flag.stop) if word.referents]
            lattice.drop(replaced.__contains__)
            value = Referent("value", term.model, column, values=(equality[2],))
            lattice.add("Value", flag.first, flag.stop, referents=(value,))
