"""What a result's columns are, and its values as a reader would write them."""

import math
import re
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from t2sql.answer import Answer
from t2sql.present.cells import cell_text, is_number
from t2sql.query.compiled import Output
from t2sql.query.types import Measure, Query
from t2sql.query.wording import Wording

Row = tuple[Any, ...]
# Numeric columns that are identifiers or calendar parts, and not measures.
_LABEL_NAME = re.compile(
    r"(.*_)?(identifier|uuid|key|pk|sk|fk|code|no|num|nbr|number|zip|rank)|(?!.*(pa|val|vo|_b)id$).*(id|key)|"
    r"(?!.*(per|last|this|prior|previous|a)_)(.*_)?"
    r"(year|quarter|month|week|day|weekday|hour)"
)


@dataclass(frozen=True)
class Shape:
    outputs: tuple[Output, ...]
    words: Wording

    @classmethod
    def of(cls, answer: Answer) -> "Shape":
        guessed = (_guess(name, [row[at] for row in answer.rows]) for at, name in enumerate(answer.columns))
        return cls(answer.outputs or tuple(guessed), Wording(answer.language))

    def columns(self, *roles: str) -> list[int]:
        return [at for at, output in enumerate(self.outputs) if output.role in roles]

    def naming(self, rows: list[Row]) -> list[int]:
        """The columns that name a row. A key is left out where the others tell the rows apart."""
        every = self.columns("time", "group")
        plain = [
            at for at in every if not re.search(r"(^|_)(id|identifier|key)$", self.outputs[at].name.lower())
        ]
        return plain if plain and are_distinct(rows, plain) else every

    def measures(self, query: Query | None) -> dict[int, Measure]:
        """By column. Free SQL has none."""
        return dict(
            zip(self.columns("measure"), dict.fromkeys(query.measures if query else ()), strict=False)
        )

    def main_measure(self, query: Query | None) -> int | None:
        """The one that the rows are sorted by, or else the first."""
        sorted_by = query.order[0].by if query and query.order else None
        sorting = (at for at, measure in self.measures(query).items() if measure == sorted_by)
        return next(sorting, min(self.columns("measure"), default=None))

    def name(self, row: Row, columns: list[int]) -> str:
        return " / ".join(self.text(row[at], at) for at in columns)

    def text(self, value: Any, column: int) -> str:
        output = self.outputs[column]
        if value is None:
            return self.words.say("summary.missing")
        if output.role == "group" and self.words.say("part.weekday") in output.label:
            return self.words.say("summary.weekdays").split()[int(value) - 1]
        if output.bucket_width and is_figure(value):
            return band_name(value, output.bucket_width, self.words)
        if output.fiscal and output.grain and isinstance(value, date):
            return self.words.say(f"change.fiscal_{output.grain}", day=value)
        if output.grain and isinstance(value, date):
            return self.words.say(f"summary.{output.grain}", day=value, quarter=(value.month + 2) // 3)
        return value_text(value, output)


def value_text(value: Any, output: Output) -> str:
    """Rounded for reading. The rows keep every digit."""
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if output.role != "measure" or not is_figure(value):
        return cell_text(value)
    return percent(value) if output.fraction else _figure(value)


def band_name(start: float | Decimal, width: float, words: Wording) -> str:
    low = Decimal(str(start))
    return words.say("change.band", low=_figure(low), high=_figure(low + Decimal(str(width))))


def percent(fraction: float | Decimal) -> str:
    points = Decimal(str(fraction)) * 100
    return f"{_rounded(points, ',.1f')}%" if abs(points) >= 1 else f"{_figure(points, digits=2)}%"


def is_figure(value: Any) -> bool:
    return is_number(value) and (isinstance(value, int) or math.isfinite(value))


def are_distinct(rows: list[Row], columns: list[int]) -> bool:
    return len({tuple(repr(row[at]) for at in columns) for row in rows}) == len(rows)


def _figure(value: float | Decimal, digits: int = 4) -> str:
    if isinstance(value, float) and value and not 1e-9 < abs(value) < 1e16:
        return f"{value:.{digits}g}"  # Written out, most of its digits would be noise.
    if value == int(value):
        return f"{int(value):,}"
    if not -1 < value < 1:
        return _rounded(value, ",.2f")
    return format(Decimal(_rounded(value, f".{digits}g")).normalize(), "f")


def _rounded(value: float | Decimal, spec: str) -> str:
    """Halves round up, as in SQL and spreadsheets. Python's own round to the even digit."""
    with localcontext(rounding=ROUND_HALF_UP):
        return format(Decimal(str(value)), spec)


def _guess(name: str, cells: list[Any]) -> Output:
    """Nothing is known of free SQL's measures, so none is taken to add up or to be a fraction."""
    values = [cell for cell in cells if cell is not None]
    # DuckDB names a bare expression after its text, with `count_star()` for `count(*)`.
    label = name.replace("count_star()", "count") if "(" in name else name.replace("_", " ")
    if len(cells) > 1 and values and all(isinstance(value, date) for value in values):
        return Output(name, label, "time")
    measured = all(map(is_number, values)) and not _LABEL_NAME.fullmatch(name.lower().replace(" ", "_"))
    return Output(name, label, "measure" if measured else "group")
