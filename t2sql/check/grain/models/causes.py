"""Names the place where rows are repeated."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sqlglot import exp

from t2sql.check.bind.statement import Statement
from t2sql.check.bind.tables import EPHEMERAL_PREFIX
from t2sql.check.grain.algebra.chase import Chase
from t2sql.check.grain.algebra.facts import all_of, holds
from t2sql.check.grain.models.conditions import bounds_on, joined_on, stable_name
from t2sql.check.grain.models.parts import Part, joins_in
from t2sql.check.report import Cause
from t2sql.check.syntax.conditions import tables_in
from t2sql.text import first_few


class Blame:
    """`anchor` has the rows that should not repeat: no join is to blame for bringing those in."""

    def __init__(self, statement: Statement, always: Chase, anchor: int) -> None:
        self.statement, self.always, self.anchor = statement, always, anchor
        self.model = statement.owner.name if statement.owner else ""

    def cause(self, part: Part, known: int) -> Cause:
        """For a part of which two rows may differ, although they agree on all that is `known`."""
        name = name_of(part)
        missing = self._missing(part, known)
        joined = next((each for each in part.around if each.joins and not each.bits & self.anchor), None)
        is_union = part.relation.union is not None and not part.is_group
        joined = joined or next((each for each in part.around if each.is_optional and not is_union), None)
        agree = joined_on(joined, known) if joined and not is_union else self._agreeing(part, known)
        several = f"several rows for one ({first_few(agree, 4)})" if agree else "several rows"
        if missing:
            several += f", which differ in {first_few(_stable(part, missing), 4)}"
        cause = Cause(self.model, None, "dedupe", name, "", part.models, agree, _stable(part, missing))
        if is_union:
            return self._placed(cause, part, "union", f"Two branches of {name} can give {several}.")
        if joined:
            return self._join(cause, joined, part, missing, several)
        if part.is_group:
            kind = "union" if part.relation.union else "grouping"
            return self._placed(cause, part, kind, f"{name.replace('the ', 'The ', 1)} can have {several}.")
        if part.scope and (full := next((j for j in joins_in(part.scope) if j.side == "FULL"), None)):
            text = "The FULL JOIN keeps the unmatched rows of both sides, and those can agree."
            return replace(cause, kind="join", span=self.statement.span(full), text=text)
        return self._placed(cause, part, "dedupe", f"{name} can have {several}.")

    def overlap(self, union: Part, table: str) -> Cause:
        text = f"A row of {table} can be in two branches of the UNION ALL."
        return self._placed(Cause(self.model, None, "union", table, "", union.models), union, "union", text)

    def _join(self, cause: Cause, joined: Part, part: Part, missing: list[str], several: str) -> Cause:
        join, name = joined.joins[0][0], name_of(joined)
        bounds = bounds_on(joined)
        text = f"The join to {name} can match {several}."
        if sum(each.endswith("=") for each in bounds) > 1:
            text += " Its range includes both ends, so a value on a boundary is in two ranges."
        return replace(
            cause,
            kind="join",
            span=self.statement.span(join),
            source=name,
            text=text,
            bounds=bounds,
            add=None if bounds else self._forgotten(joined, part, missing),
        )

    def _placed(self, cause: Cause, part: Part, kind: Any, text: str) -> Cause:
        node = part.source.node if part.source else None
        if union := part.relation.union:
            node = union.branches[-1].scope.node if union.branches[-1].scope else union.node.expression
        elif part.scope:
            node = part.scope.node
        if isinstance(node, exp.Select):
            group = node.args.get("group") if not union else None
            node = group if group and self.statement.span(group) else node.args.get("from_") or node
        return replace(cause, kind=kind, text=text, span=self.statement.span(node) if node else None)

    def _agreeing(self, part: Part, known: int) -> tuple[str, ...]:
        """The fixed columns, less the constants and those that follow from the others."""
        fixed = {name: part.same(name) for name in part.determined(known)}
        return _stable(part, self.always.key(fixed, all_of(fixed.values())) or [])

    def _missing(self, part: Part, known: int) -> list[str]:
        """The rest of the key that is nearest to being covered."""
        bits = {name: (value.same | value.filled) << by for name, (value, by) in part.columns.items()}
        if part.model:
            keys = [key.columns for key in part.model.keys if key.proves and not key.where]
            open_columns = set(bits) - set(part.determined(known))
            if keys:
                return min((sorted(key & open_columns) for key in keys), key=len)
        determined = part.determined(known)
        given = self.always
        for name in determined:
            given = given.given(bits.pop(name))
        return given.key(bits, part.row) or []

    def _forgotten(self, joined: Part, part: Part, missing: list[str]) -> str | None:
        """The table on the other side has the rest of the key too, under the same names."""
        outer, source = joined.outer, joined.source
        if not (missing and outer and source) or not {*missing} <= joined.columns.keys():
            return None
        if any(
            each.is_group for each in part.around if each is not part and each.bits & joined.bits == each.bits
        ):
            return None
        conditions = joined.joins[0][1]
        if any(not isinstance(each, exp.EQ) for each in conditions if len(tables_in(each)) > 1):
            return None
        related = {alias for each in conditions for alias in tables_in(each)} - {source.alias}
        partners = [
            each.source.alias
            for each in outer.inner
            if each.source and each is not joined and (each.source.alias in related or not related)
            if {*missing} <= {*each.source.names()} and not self._is_one_side(each, conditions)
        ]
        if len(partners) != 1 or {*joined.models} & {*_models_of(outer, partners[0])}:
            return None
        return " and ".join(f"{source.alias}.{name} = {partners[0]}.{name}" for name in missing)

    def _is_one_side(self, part: Part, conditions: list[exp.Expr]) -> bool:
        """The join covers its key: one row to many is an ordinary join."""
        alias, given = part.source.alias if part.source else "", self.always
        for column in (each for condition in conditions for each in condition.find_all(exp.Column)):
            if column.table == alias and column.name in part.columns:
                value, by = part.columns[column.name]
                given = given.given((value.same | value.filled) << by)
        return holds(part.row, given.known)


def name_of(part: Part) -> str:
    if part.source:
        return part.model.name if part.model else part.source.name.removeprefix(EPHEMERAL_PREFIX)
    if part.relation.union:
        return "the UNION"
    if part.is_group and part.scope and not part.scope.is_grouped:
        return "the SELECT DISTINCT"
    return "the grouping" if part.is_group else "the SELECT"


def _models_of(outer: Part, alias: str) -> Iterator[str]:
    return (
        name for each in outer.inner if each.source and each.source.alias == alias for name in each.models
    )


def _stable(part: Part, names: Iterator[str] | list[str]) -> tuple[str, ...]:
    columns = part.columns
    return tuple(sorted({stable_name(name, columns[name][0]) if not part.model else name for name in names}))
