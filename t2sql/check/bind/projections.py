"""Binds a select list: every item gets a name of its own, and stars are expanded."""

from collections.abc import Iterator

from sqlglot import exp
from sqlglot.dialects.dialect import UsingColumnOrder

from t2sql.check.bind.scope import (
    NO_ORIGINS,
    Binding,
    Field,
    Name,
    Origins,
    Relation,
    Scope,
    Source,
    origins_of,
    possible_origins,
    respell,
    spelled,
)
from t2sql.check.bind.sources import SourceBinder
from t2sql.check.syntax.script import get_dialect


class SelectList:
    def __init__(self) -> None:
        self.items: list[exp.Expr] = []
        self.relation = Relation({})
        self.open_stars: list[Source] = []  # whose unlisted columns pass through
        self.other_origins: Origins | None = None  # of items that give columns that we can't name
        self.repeated: list[Field] = []
        self._numbers: dict[str, int] = {}

    def add(self, item: exp.Alias, field: Field) -> Field:
        """A repeated name gets a number, as in DuckDB."""
        given = field.name
        while field.name.lower in self.relation.fields:
            self._numbers[given.text] = number = self._numbers.get(given.text, 0) + 1
            field = field._replace(name=spelled(f"{given.text}_{number}", given.quoted))
        if field.name != given:
            item.meta["given"] = given
            self.repeated.append(field)
        if isinstance(written := item.args.get("alias"), exp.Identifier):
            respell(written, field.name)
        else:
            item.set("alias", field.name.identifier())
        self.items.append(item)
        self.relation.fields[field.name.lower] = field
        return field

    def add_opaque(self, item: exp.Expr, origins: Origins) -> None:
        self.items.append(item)
        self.other_origins = origins | (self.other_origins or NO_ORIGINS)
        self.relation.ordered = False


class ProjectionBinder(SourceBinder):
    def bind_select_list(self, select: exp.Select, scope: Scope) -> Relation:
        scope.clause = "select"
        built = SelectList()
        for item in list(select.expressions):
            plain_star = item.is_star and type(item) in (exp.Star, exp.Column) and not item.args.get("ilike")
            sources = self.star_sources(item, scope) if plain_star else None
            if sources is not None:
                self._expand_star(item, sources, scope, built)
            else:
                self._bind_item(item, scope, built)
        select.set("expressions", built.items)
        for field in built.repeated:  # Engines differ on the name that it gets.
            self.read(field.origins, field.star or select, "whole")
        if built.open_stars or built.other_origins is not None:
            self._leave_open(select, built)
        return built.relation

    def _bind_item(self, item: exp.Expr, scope: Scope, built: SelectList) -> None:
        aliased = isinstance(item, exp.Alias)
        name = Name.of(item.args["alias"]) if aliased else self._default_name(item)
        holder = item if isinstance(item, exp.Alias) else exp.Alias(this=item)
        holder.parent = None
        mark, patterns = len(self.flow), len(self.unexpanded)
        inner = holder.this
        if isinstance(inner, exp.Column) and not inner.is_star:
            same = self.bind_column(inner, scope)
        else:
            same = None
            self.bind(inner.this if isinstance(inner, exp.Aliases) else inner, scope)
        origins = self.origins_since(mark)
        several = any(map(_spreads, self.unexpanded[patterns:]))
        if several or isinstance(inner, exp.Aliases) or (not aliased and isinstance(inner, exp.Explode)):
            built.add_opaque(holder if aliased else holder.this, origins)
            return
        if same and name and not aliased and not same.unresolved and name.lower == same.name.lower:
            name = same.name  # The result spells a bare column as its table does.
        copied = bool(same and same.copied)
        field = Field(name or spelled(f"_col_{len(built.items)}"), origins, copied, made_by=holder.this)
        if not name:
            holder.meta["unnamed"] = True
        built.add(holder, field)
        if name:
            scope.aliases.setdefault(name.lower, (holder.this, field))

    def _default_name(self, item: exp.Expr) -> Name | None:
        while isinstance(item, exp.Paren) or (isinstance(item, exp.Cast) and self.dialect == "postgres"):
            item = item.this
        last = item.expression if isinstance(item, exp.Dot) else item.this
        if isinstance(last, exp.Identifier) and type(item) in (exp.Column, exp.Dot):
            return Name.of(last)
        if self.dialect in ("postgres", "redshift") and (function := self.script.function_name(item)):
            return spelled(function)
        return None

    def _expand_star(self, item: exp.Expr, sources: list[Source], scope: Scope, built: SelectList) -> None:
        star = item.this if isinstance(item, exp.Column) else item
        open_ = [source for source in sources if source.relation.unlisted]
        self._require_named_columns(star, sources)
        replaced = {each.alias.lower(): each for each in star.args.get("replace") or ()}
        renamed = {
            each.this.name.lower(): Name.of(each.args["alias"]) for each in star.args.get("rename") or ()
        }
        first = len(built.items)
        for name, binding in self._star_columns(sources, scope, merges=item is star):
            source, field = binding[0]
            if self.is_excluded(star, source, field._replace(name=name)):
                continue
            if replacement := replaced.pop(name.lower, None):
                self._bind_item(replacement.copy() if open_ else replacement, scope, built)
                continue
            self.grow(2)
            expression = self.expression_of(binding).update_positions(star)
            if scope.twins and item is star:
                self.note_twins(expression, binding, scope)
            copied = field.copied and len(binding) == 1
            shown = renamed.get(name.lower, name)
            output = Field(shown, origins_of(binding), copied, star=item, made_by=expression)
            output = built.add(exp.Alias(this=expression), output)
            if name.lower in renamed:
                scope.aliases.setdefault(output.name.lower, (expression, output))
        for replacement in replaced.values():
            self._bind_item(replacement.copy(), scope, built)
        built.relation.ordered = False
        if open_:
            for expanded in built.items[first:]:
                expanded.meta["starred"] = True
            if item is not star:
                item = exp.Column(this=star, table=sources[0].alias.identifier())
            built.items.append(item)
            built.open_stars += open_

    def _require_named_columns(self, star: exp.Expr, sources: list[Source]) -> None:
        """Those in EXCLUDE, REPLACE and RENAME."""
        named = [
            *(each.this for each in star.args.get("except_") or ()),
            *(
                each.args["alias"] if isinstance(each, exp.Alias) else None
                for each in star.args.get("replace") or ()
            ),
            *(
                each.this.this if isinstance(each, exp.Alias) else None
                for each in star.args.get("rename") or ()
            ),
        ]
        for node in named:
            name = Name.of(node) if isinstance(node, exp.Identifier) else spelled("")
            if not name.text or not any(s.relation.unlisted or name.lower in s.fields for s in sources):
                raise self.unknown_column(name, star, sources)

    def _star_columns(
        self, sources: list[Source], scope: Scope, merges: bool
    ) -> Iterator[tuple[Name, Binding]]:
        """A column that USING merged comes once: first, or in the left table's place."""
        waiting = dict(scope.merged) if merges else {}
        if waiting and get_dialect(self.dialect).USING_COLUMN_ORDER is not UsingColumnOrder.IN_PLACE:
            yield from ((binding[0][1].name, binding) for binding in waiting.values())
            waiting = {}
        for source in sources:
            for key, field in source.fields.items():
                name = field.name if key == field.name.lower else spelled(key, True)
                if not merges or (source, key) not in scope.merged_away:
                    yield name, ((source, field),)
                elif key in waiting:
                    yield name, waiting.pop(key)

    def _leave_open(self, select: exp.Select, built: SelectList) -> None:
        relation, stars = built.relation, built.open_stars
        others = built.other_origins or NO_ORIGINS
        relation.unlisted_origins = others.union(*(source.relation.unlisted_origins for source in stars))

        def unlisted(name: Name, sure: bool) -> Field:
            if not sure or len(stars) > 1 or built.other_origins is not None:
                return Field(name, others | possible_origins(name, stars), unresolved=True)
            field = self.field_in(stars[0], name, select)
            item = exp.Alias(this=self.column(stars[0], field), alias=name.identifier())
            item.meta["starred"] = True
            select.append("expressions", item)
            relation.fields[name.lower] = Field(name, field.origins, field.copied)
            return relation.fields[name.lower]

        relation.unlisted = unlisted


def _spreads(pattern: exp.Expr) -> bool:
    """Whether it makes several columns of a select item, as in `max(columns(*))` but not `hash(*)`."""
    # The item is bound apart from its SELECT, so one that is above the pattern is a subquery.
    many = isinstance(pattern, exp.Columns) or (pattern.is_star and not isinstance(pattern.parent, exp.Func))
    return many and not pattern.parent_select
