"""What a proof takes to be true of the warehouse's tables, and where that is looked up."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from t2sql.catalog.types import Catalog, Join, Key

if TYPE_CHECKING:
    from t2sql.check.report import Report

Rows = Sequence[Sequence[Any]]
# Runs a query of the checker's own under the cost limits, and gives its rows. May raise Stop.
Probe = Callable[[str], Rows]

Kind = Literal["unique", "not_null", "references", "disjoint", "once", "complete", "other"]
# The first two confirm a claim. Those after `refuted` say why it is only assumed.
Status = Literal["enforced", "probed", "refuted", "too_costly", "failed", "no_probe", "dry_run", "allowed"]


@dataclass(frozen=True)
class Claim:
    """By its `kind`, among the rows of `model` that meet `where`:

    - `unique`: no two agree on `columns` and on the expressions `within`;
    - `not_null`: `columns` are never NULL;
    - `references`: each value of `columns` is in `others` of `parent`;
    - `disjoint`: among those that agree on `columns`, the ranges between the two `others` never overlap;
    - `once`: none enters a group of the query twice;
    - `complete`: dbt's last build left none out;
    - `other`: what `text` says.
    """

    model: str
    columns: tuple[str, ...] = ()
    kind: Kind = "unique"
    where: str | None = None
    nulls_distinct: bool = True
    parent: str | None = None
    others: tuple[str, ...] = ()
    text: str = ""
    within: tuple[str, ...] = ()  # SQL over the model's columns
    source: str = field(default="", compare=False)  # the declaration, or the reason for doubt, in words
    status: Status | None = field(default=None, compare=False)  # None until the data is asked

    @classmethod
    def of_key(cls, model: str, key: Key) -> "Claim":
        columns = tuple(sorted(key.columns))
        return cls(model, columns, "unique", key.where, key.nulls_distinct, source=key.source)

    @classmethod
    def of_join(cls, join: Join) -> "Claim":
        child = join.child, join.child_columns
        return cls(*child, "references", parent=join.parent, others=join.parent_columns, source=join.source)

    @property
    def key(self) -> tuple[str, ...]:
        return (*self.columns, *self.within)

    @property
    def is_confirmed(self) -> bool:
        return self.status in ("enforced", "probed")

    @property
    def is_assumed(self) -> bool:
        return not self.is_confirmed and self.status != "refuted"

    @property
    def condition(self) -> str:
        """`where`, on one line."""
        return " ".join((self.where or "").replace("\n)", ")").split())

    def __str__(self) -> str:
        model, columns = self.model, ", ".join(self.key)
        texts = {
            "unique": f"{model} is unique on ({columns})" if columns else f"{model} has at most one row",
            "not_null": f"{model} has no NULL in {columns}",
            "references": f"each {model}.{columns} is in {self.parent}",
            "disjoint": f"the {' to '.join(self.others)} ranges of {model} never overlap"
            + (f" for one ({columns})" if columns else ""),
            "once": f"the query repeats no row of {model}",
            "complete": f"{model} was built in full",
        }
        return texts.get(self.kind, self.text) + (f" where {self.condition}" if self.where else "")


class Evidence:
    """The data, as probes see it. This one knows only what it has been asked itself."""

    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self._answers: dict[str, Rows] = {}

    def __call__(self, sql: str) -> Rows:
        return self.probe(sql)

    def for_query(self, catalog: Catalog) -> "Evidence":
        """For one check. The data may have changed since the last."""
        return Evidence(self.probe)

    def report(self, asked: object, check: "Callable[[], Report]") -> "Report":
        """What `check` gives, which depends only on `asked`, the catalog and this evidence."""
        return check()

    def rows(self, sql: str, models: Collection[str]) -> Rows:
        """`sql` reads `models`. May raise Stop."""
        if sql not in self._answers:
            self._answers[sql] = self.probe(sql)
        return self._answers[sql]

    def remembered(self, sql: str, models: Collection[str]) -> Rows | None:
        """What `rows` would give, if that needs no query."""
        return self._answers.get(sql)

    def enforces(self, claim: Claim) -> bool:
        """Whether the engine itself keeps the claim true."""
        return False
