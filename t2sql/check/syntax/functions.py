"""The built-in functions that a query may call, as `functions.txt` lists them."""

import re
from pathlib import Path

_TEXT = re.sub("#.*", "", Path(__file__).with_name("functions.txt").read_text("utf-8"))
_LISTS = {name: frozenset(words.split()) for name, words in re.findall(r"\[(\w+)\]([^[]*)", _TEXT)}
ROW_GENERATORS = _LISTS["table"]
KEYWORDS = _LISTS["syntax"]  # written like calls, but not functions
BUILT_IN = frozenset[str]().union(*_LISTS.values())
_BUILT_IN_SCHEMAS = {"postgres": "pg_catalog.", "redshift": "pg_catalog.", "bigquery": "safe."}


def is_built_in(name: str, dialect: str) -> bool:
    return name.removeprefix(_BUILT_IN_SCHEMAS.get(dialect, "")) in BUILT_IN
