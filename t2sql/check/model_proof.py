"""What is proved of one dbt model. `docs/model-keys.md` explains the terms."""

from dataclasses import dataclass, field
from typing import Literal

from t2sql.check.assumptions import Assumption, Condition
from t2sql.check.report import Cause, Report, Span

KeyStatus = Literal["proved", "assumed", "unproven", "broken"]


@dataclass(frozen=True)
class KeyProof:
    """One declared key, checked against the model's SQL and its parents' keys."""

    columns: tuple[str, ...]
    status: KeyStatus
    assumes: tuple[Assumption, ...] = ()  # all that would prove it, if anything would
    causes: tuple[Cause, ...] = ()  # if it is broken
    source: str = ""  # the declaration, in words
    where: str | None = None
    nulls_distinct: bool = True
    weakness: str | None = None  # why its declaration proves nothing to the model's children


@dataclass(frozen=True)
class Grain:
    """One row for each row of `rows_of`, provided that `assumes` hold. It rests on no test of its own."""

    # A parent's name, or words such as "the totals by day". Several if `causes` multiply the first.
    rows_of: tuple[str, ...] = ()
    assumes: tuple[Assumption, ...] = ()
    causes: tuple[Cause, ...] = ()
    keys: tuple[tuple[str, ...], ...] = ()  # minimal keys that need no assumption
    assumed_keys: tuple[tuple[str, ...], ...] = ()  # those that hold if `assumes` do
    # Where it follows one parent: its columns that are copies of that parent's, and the filters on that
    # parent. `conditions` is None if some filter is not a simple one.
    copies: tuple[tuple[str, str], ...] = ()
    conditions: tuple[Condition, ...] | None = ()


@dataclass(frozen=True)
class ModelProof:
    model: str
    report: Report  # its spans point into `Model.sql`
    keys: tuple[KeyProof, ...] = ()
    grain: Grain = field(default_factory=Grain)
    # All that its grain, its keys and its aggregates need, and each place where they repeat a row. These
    # include sums that take a row once in each of several groups, which is often meant and so no finding.
    assumes: tuple[Assumption, ...] = ()
    causes: tuple[Cause, ...] = ()
    places: tuple[tuple[Assumption, Span], ...] = ()  # the join or the table that needs an assumption
    # What its grain would need or repeat if it were read from the other side of an inner join.
    alternatives: tuple[Assumption, ...] = ()
    alternative_causes: tuple[Cause, ...] = ()
    opaque: str | None = None  # why its SQL tells nothing

    def added_since(self, old: "ModelProof") -> tuple[tuple[Assumption, ...], tuple[Cause, ...]]:
        """What it needs or repeats that an older version of the model did not."""
        # An incremental model reads itself or not as its table exists or not, which is no change to it.
        assumed = (*old.assumes, *old.alternatives, Assumption(self.model))
        causes = (*old.causes, *old.alternative_causes)
        assumes = (new for new in self.assumes if not any(each.covers(new) for each in assumed))
        return (
            tuple(new for new in assumes if not any(_is_worse(each, new) for each in old.causes)),
            tuple(new for new in self.causes if not any(each.covers(new) for each in causes)),
        )


def _is_worse(cause: Cause, assumption: Assumption) -> bool:
    """The join did repeat rows of that model, and now it only might."""
    is_narrower = {*cause.agree} <= {*assumption.columns, *(each.column for each in assumption.conditions)}
    return cause.kind == "join" and cause.parents == (assumption.model,) and is_narrower
