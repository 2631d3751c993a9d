"""The glossary's file format."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from t2sql.errors import SetupError
from t2sql.files import read_yaml
from t2sql.language.tokens import normalize
from t2sql.settings.section import Section, as_text, refuse_newer, validated

FORMAT_VERSION = 1
MAX_SQL_LENGTH = 2000


@dataclass(frozen=True)
class GlossaryEntry(Section):
    """`column`, `where` and `measure` are SQL over the columns of `model`."""

    term: str
    synonyms: tuple[str, ...] = ()
    description: str = ""
    model: str | None = None
    column: str | None = None
    where: str | None = None
    measure: str | None = None
    metric: str | None = None
    date: str | None = None  # the column that periods apply to, for a model or a measure
    unit: str | None = None
    draft: bool = False  # written by an LLM, and not in use until a person removes this mark

    def __post_init__(self) -> None:
        if not all(any(map(str.isalnum, name)) for name in (self.term, *self.synonyms)):
            raise ValueError("a term or synonym needs a word")
        if bool(self.model) == bool(self.metric):
            raise ValueError("give either `model` or `metric`")
        given = {key for key in ("column", "where", "measure", "date", "unit") if getattr(self, key)}
        if extra := sorted(given - _TAKES[self.kind]):
            raise ValueError(f"a term for a {self.kind} takes no `{extra[0]}`")
        if any(len(sql or "") > MAX_SQL_LENGTH for sql in (self.column, self.where, self.measure)):
            raise ValueError(f"its SQL is over {MAX_SQL_LENGTH:,} characters; move that into a dbt model")

    @property
    def kind(self) -> str:
        given = {
            "metric": self.metric,
            "measure": self.measure,
            "column": self.column,
            "condition": self.where,
        }
        return next((kind for kind, value in given.items() if value), "model")

    @property
    def meaning(self) -> str:
        if self.metric:
            return f"the metric {self.metric}"
        what = self.measure or self.column or "the rows"
        clauses = (
            f"{what} of {self.model}",
            self.where and f"where {self.where}",
            self.date and f"by {self.date}",
        )
        return " ".join(filter(None, clauses))


_TAKES = {
    "model": {"date"},
    "column": {"column", "unit"},
    "condition": {"where"},
    "measure": {"measure", "where", "date", "unit"},
    "metric": set(),
}


def read_definitions(path: Path) -> tuple[GlossaryEntry, ...]:
    data = (read_yaml(path) if path.exists() else None) or {}
    if isinstance(data, dict):
        refuse_newer(path, data.get("format_version", 1), FORMAT_VERSION)
    # `version: 2` is what dbt's users start any YAML file with.
    is_known = isinstance(data, dict) and data.keys() <= {"terms", "format_version", "version"}
    if not is_known or not isinstance(data.get("terms") or [], list):
        raise SetupError(f"{path} should have only the key `terms:`, with a list of terms under it.")
    return tuple(
        definition_from(item, f"{path}, term {at}") for at, item in enumerate(data.get("terms") or [], 1)
    )


def definition_from(item: Any, place: str) -> GlossaryEntry:
    if not isinstance(item, dict):
        raise SetupError(f"{place} should be a mapping with `term` and `model`.")
    written = {str(key).lower(): as_text(value) for key, value in item.items()}
    # Without its condition or its column, the term would quietly mean all of the model's rows.
    if blank := [key for key in ("column", "where", "measure") if written.get(key, key) in (None, "")]:
        raise SetupError(f"{place} has a blank `{blank[0]}`. Fill it in, or remove that key.")
    given = {key: value for key, value in written.items() if value is not None}
    if isinstance(given.get("synonyms"), str):
        given["synonyms"] = [given["synonyms"]]
    given |= {key: _as_in_a_question(given[key]) for key in given.keys() & {"term", "synonyms"}}
    try:
        return validated(GlossaryEntry, given)
    except ValueError as error:
        name = f" ({given['term']})" if "term" in given else ""
        raise SetupError(f"{place}{name}: {error}.") from error


def _as_in_a_question(names: Any) -> Any:
    """A question is read in composed form, and macOS may store Korean letter by letter."""
    if isinstance(names, list):
        return list(map(_as_in_a_question, names))
    return normalize(names) if isinstance(names, str) else names
