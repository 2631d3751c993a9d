"""A frame is one SELECT with a row for each group. Frames are aggregated alone, and only then joined."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import cast

from sqlglot import exp

from t2sql.errors import Stop
from t2sql.query.draft import Names, SqlDraft
from t2sql.query.fiscal import ByDates
from t2sql.query.measures.empty_groups import EmptyGroups, with_empty_groups
from t2sql.query.naming import group_names
from t2sql.query.periods import DAY
from t2sql.query.scope import MeasureScope
from t2sql.query.sql.expressions import Expr, all_of, as_type, compare, is_known, is_null, never_null
from t2sql.query.types import Buckets, Group, Period

# Stand for tables that get their names only when the frames are joined.
_GROUPS, _WINDOWS = "(groups)", "(windows)"
_Values = dict[tuple[str, str], Expr]  # by table and column


@dataclass
class Frame:
    name: str
    scope: MeasureScope
    keys: list[str]  # the columns for the scope's groups
    build: Callable[["Frame"], exp.Select]  # gives the keys, then `columns`
    columns: dict[Hashable, str] = field(default_factory=dict)  # by what each one holds

    @property
    def names(self) -> list[str]:
        return [*self.keys, *self.columns.values()]


@dataclass(frozen=True)
class JoinedFrames:
    """A SELECT that still lacks its projections, and what to put in them."""

    select: exp.Select
    keys: dict[Group, Expr]
    resolve: Callable[[Expr], Expr]  # for an expression over the frames' columns

    def keep(self, value: Expr, op: str, bound: Expr) -> None:
        aggregated = self.select.args.get("group") or value.find(exp.AggFunc)
        (self.select.having if aggregated else self.select.where)(compare(value, op, bound), copy=False)


class Frames:
    def __init__(self, draft: SqlDraft, groups: tuple[Group, ...]) -> None:
        self.draft, self.sql = draft, draft.sql
        self.groups = groups
        self.names = Names()
        self.keys = {group: self.names.take(*group_names(group, groups)) for group in groups}
        self.empty = EmptyGroups()
        self._frames: dict[Hashable, Frame] = {}
        self._windows: tuple[dict[str, Expr], dict[str, Expr]] = {}, {}
        self._keys_read: list[tuple[str, str]] = []
        self._first_shown: dict[Group, date] = {}

    def frame(
        self, source: Hashable, scope: MeasureScope, wish: str, build: Callable[[Frame], exp.Select]
    ) -> Frame:
        """Measures with the same source and scope share a frame."""
        if (source, scope) not in self._frames:
            prefix = "earlier_" if scope.offsets else "overall_" if scope.groups != self.groups else ""
            keys = [self.keys[group] for group in scope.groups]
            self._frames[source, scope] = Frame(self.draft.reserve(prefix + wish), scope, keys, build)
        return self._frames[source, scope]

    def column(self, frame: Frame, content: Hashable, wish: str) -> Expr:
        if content not in frame.columns:
            frame.columns[content] = Names(frame.names).take(wish)
        return self.sql.ref(frame.columns[content], frame.name)

    def key(self, group: Group) -> Expr:
        return self.sql.ref(self.keys[group], _GROUPS)

    def sort_key(self, group: Group, value: Expr) -> Expr:
        """Bands are text, and sort by their edges."""
        formula = group.field and group.field.formula
        if not isinstance(formula, Buckets) or not formula.edges:
            return value
        places = enumerate(map(exp.Literal.string, self.draft.reader.bands(formula.edges)))
        return exp.Case(
            this=value.copy(), ifs=[exp.If(this=label, true=exp.Literal.number(at)) for at, label in places]
        )

    def window(self, value: Expr, wish: str, *, last: bool = False) -> Expr:
        """A column over the joined frames. A `last` one is computed after the others, on the rows shown."""
        name = Names([*self._windows[0], *self._windows[1]]).take(wish)
        self._windows[last][name] = value
        return self.sql.ref(name, _WINDOWS)

    def has_rows(self) -> Expr | None:
        """False for a period that is listed only because an earlier one had rows. None if none can be."""
        frames = [f for f in self._frames.values() if f.scope.groups == self.groups and f.scope.time_group]
        present = [frame for frame in frames if not frame.scope.offsets]
        if not present or len(present) == len(frames) or self.empty:
            return None
        name = self.keys[cast(Group, present[0].scope.time_group)]
        self._keys_read += [(frame.name, name) for frame in present]
        times = (is_known(self.sql.ref(name, frame.name)) for frame in present)
        return exp.or_(is_null(self.sql.ref(name, _GROUPS)), *times)

    def keep_periods(self, group: Group, period: Period) -> None:
        if group.fiscal and isinstance(self.sql.calendar.fiscal, ByDates):
            raise Stop("refused", "unsupported", "Fiscal periods of whole weeks can't be filled in.")
        known = self.empty.periods.setdefault(group, period)
        if known.start and period.start and period.start < known.start:
            self.empty.periods[group] = period

    def hide_before(self, group: Group, day: date) -> None:
        """A window reads periods from before those that were asked for."""
        self._first_shown[group] = self.sql.calendar.start_of(day, str(group.grain), fiscal=group.fiscal)

    def join(self, *, inline: bool = True) -> JoinedFrames:
        frames = list(self._frames.values())
        computed = any(group.field and group.field.formula for group in self.groups)
        plain = not (computed or self.empty or any(self._windows))
        if len(frames) == 1 and inline and plain and not frames[0].scope.offsets:
            return self._inlined(frames[0])
        for frame in frames:
            self.draft.define(frame.name, frame.build(frame))
        base = self._all_groups(frames) if self.groups else frames[0].name
        if self.empty:
            base = with_empty_groups(self.draft, self.keys, base, self.empty)
        select = self.sql.select_from(base)
        for frame in frames:
            if frame.name != base:
                table, matches = self.sql.named_table(frame.name), self._matches(frame, base)
                join = exp.Join(this=table, side="LEFT", on=all_of(matches)) if matches else None
                select.append("joins", join or exp.Join(this=table, kind="CROSS"))
        values: _Values = {(_GROUPS, name): self.sql.ref(name, base) for name in self.keys.values()}
        values |= {(f.name, name): self.sql.ref(name, f.name) for f in frames for name in f.columns.values()}
        values |= {(table, name): self.sql.ref(name, table) for table, name in self._keys_read}
        for windows in filter(None, self._windows):
            select, values = self._with_windows(select, values, windows)
        keys = {group: values[_GROUPS, name] for group, name in self.keys.items()}
        return JoinedFrames(select, keys, partial(_resolved, values))

    def _with_windows(
        self, select: exp.Select, values: _Values, windows: dict[str, Expr]
    ) -> tuple[exp.Select, _Values]:
        values = values | {(_WINDOWS, name): _resolved(values, value) for name, value in windows.items()}
        names, table = Names(), self.draft.reserve("windowed")
        columns = {place: names.take(place[1]) for place in values}
        select.set(
            "expressions", [self.sql.alias(values[place].copy(), name) for place, name in columns.items()]
        )
        outer = self.sql.select_from(self.draft.define(table, select))
        passed: _Values = {place: self.sql.ref(name, table) for place, name in columns.items()}
        for group, first in self._first_shown.items():
            time = passed[_GROUPS, self.keys[group]].copy()
            outer.where(compare(time, ">=", self.sql.dates.moment(first, is_date=True)), copy=False)
        return outer, passed

    def _inlined(self, frame: Frame) -> JoinedFrames:
        """A lone frame needs no CTE: the answer selects from its tables."""
        select = frame.build(frame)
        values = {column.alias_or_name.lower(): column.unalias() for column in select.expressions}
        select.set("expressions", [])

        def inline(node: Expr) -> Expr:
            filled = isinstance(node, exp.Coalesce) and isinstance(node.this, exp.Column)
            if filled and node.this.table == frame.name and never_null(values[node.this.name]):
                node = node.this
            if not isinstance(node, exp.Column) or node.table != frame.name:
                return node
            value = values[node.name].copy()
            loose = isinstance(node.parent, exp.Binary | exp.Neg) and isinstance(value, exp.Binary)
            return exp.Paren(this=value) if loose else value

        keys = {group: values[name] for group, name in self.keys.items()}
        return JoinedFrames(select, keys, lambda value: value.transform(inline))

    def _all_groups(self, frames: list[Frame]) -> str:
        """The name of a CTE with every group that some frame has."""
        whole = [frame for frame in frames if frame.scope.groups == self.groups]
        present = [frame for frame in whole if not (frame.scope.offsets and frame.scope.time_group)]
        earlier = [
            frame
            for frame in whole
            if frame not in present and ((frame.scope.lists_groups and _reversible(frame)) or not present)
        ]
        if len(present) == 1 and not earlier:
            return present[0].name
        selects = [self._keys_of(frame) for frame in present]
        selects += [self._later_keys_of(frame, present[0] if present else None) for frame in earlier]
        union = exp.union(*selects, copy=False) if len(selects) > 1 else selects[0].distinct()
        return self.draft.define(self.draft.reserve("all_groups"), union)

    def _keys_of(self, frame: Frame) -> exp.Select:
        return self.sql.select_from(frame.name, frame.keys)

    def _later_keys_of(self, frame: Frame, present: Frame | None) -> exp.Select:
        """A period with no rows follows one that had some. None is added after the data's end, or today."""
        select, group = self._keys_of(frame), frame.scope.time_group
        assert group
        name, at = self.keys[group], self.groups.index(group)
        time = self._moved(select.expressions[at].copy(), frame, 1)
        select.expressions[at].replace(self.sql.alias(time, name))
        if not present:
            return select.where(
                compare(
                    time.copy(),
                    "<",
                    self.sql.dates.moment(self.draft.today + DAY, is_date=group.grain != "hour"),
                ),
                copy=False,
            )
        last = exp.Select(expressions=[exp.Max(this=self.sql.ref(name, present.name))])
        last.from_(self.sql.named_table(present.name), copy=False)
        return select.where(compare(time.copy(), "<=", exp.Subquery(this=last)), copy=False)

    def _matches(self, frame: Frame, base: str) -> list[Expr]:
        matches = []
        for group, name in zip(frame.scope.groups, frame.keys, strict=True):
            ours, theirs = self.sql.ref(name, frame.name), self.sql.ref(name, base)
            if group.grain and frame.scope.offsets:
                matches.append(compare(ours, "=", self._moved(theirs, frame, -1)))
                if any(self._windows) and _reversible(frame):  # Lets the checker prove the join one to one.
                    matches.append(compare(theirs.copy(), "=", self._moved(ours.copy(), frame, 1)))
            else:
                matches.append(self.sql.same(ours, theirs, same_type=group.grain != "hour"))
        return matches

    def _moved(self, time: Expr, frame: Frame, direction: int) -> Expr:
        group = frame.scope.time_group
        if not frame.scope.lines_up:  # Its rows were moved before they were grouped.
            return time
        for offset in frame.scope.offsets:
            time = self.sql.dates.moved(time, offset, direction)
        return time if group and group.grain == "hour" else as_type(time, "date")


def _resolved(values: _Values, value: Expr) -> Expr:
    return value.transform(
        lambda node: (
            values.get((node.table, node.name), node).copy() if isinstance(node, exp.Column) else node
        )
    )


def _reversible(frame: Frame) -> bool:
    """Each earlier group leads to one later group. 28 February leads to four days of March."""
    by_day = frame.scope.time_group and frame.scope.time_group.grain in ("hour", "day")
    return all(offset.count and not (by_day and offset.months) for offset in frame.scope.offsets)
