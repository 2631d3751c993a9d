"""A model's SQL as one flat list of CTEs, so that any SELECT in it can be run or altered by itself."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import count

from sqlglot import exp

from t2sql.catalog.types import Model
from t2sql.check.bind.scope import OUTSIDE, UNLISTED, Origin, Origins
from t2sql.check.bind.statement import Statement
from t2sql.check.checker import Checker
from t2sql.check.report import Span


class Steps:
    """The SQL of each ancestor in `inlined` becomes steps too. Raises `Rejected` for SQL that can't be read.

    `relation` gives what stands for a model in a FROM clause. The default is its name in the warehouse.
    """

    def __init__(
        self,
        model: Model,
        checker: Checker,
        inlined: Collection[str] = (),
        relation: Callable[[Model], str] | None = None,
    ) -> None:
        self.catalog, self._checker = checker.access.catalog, checker
        self._inlined = set(inlined) - {model.name}
        self._steps: dict[str, exp.Paren] = {}  # each after those that it reads
        self.titles: dict[str, str] = {}  # the name that each step has in the SQL, if it has one
        self._statements: dict[str, Statement] = {}
        self._numbers = count(1)
        self._texts: dict[str, str] = {}
        self._is_recursive = False
        self.statement = self._add(model)
        self.statement.relation_sql = relation or self.statement.relation_sql
        self.result = self.name_of(model.name)

    def name_of(self, model: str) -> str:
        """The step that gives the rows of the model, or of an inlined ancestor."""
        return f"t2sql_model_{list(self._statements).index(model)}"

    def query(self, step: str) -> exp.Expr:
        return self._steps[step].this.unnest()  # type: ignore[no-any-return]

    def aggregate_at(self, span: Span | None) -> exp.AggFunc | None:
        calls = (call for call in self.statement.nodes if isinstance(call, exp.AggFunc))
        placed = ((call, self.statement.span(call)) for call in calls)
        return next((call for call, at in placed if at and span and at.start == span.start), None)

    def join_at(self, span: Span | None) -> exp.Expr | None:
        return next(
            (join for join in self.statement.find(exp.Join) if self.statement.span(join) == span), None
        )

    def body(self, source: exp.Expr) -> exp.Expr | None:
        """The query behind a CTE's name or a subquery."""
        if step := source.meta_get("step"):
            return self.query(step)
        return source.unnest() if isinstance(source, exp.Subquery) else None

    def steps_read(self, node: exp.Expr) -> list[str]:
        found: set[str] = set()
        waiting = [node]
        while waiting:
            fresh = {step for table in waiting.pop().find_all(exp.Table) if (step := table.meta_get("step"))}
            waiting += [self._steps[step] for step in fresh - found]
            found |= fresh
        return [step for step in self._steps if step in found]

    def find_all(self, node: exp.Expr, *kinds: type[exp.Expr]) -> Iterator[exp.Expr]:
        """In the steps that it reads, and then in the node itself."""
        for root in (*map(self.query, self.steps_read(node)), node):
            yield from root.find_all(*kinds)

    def models_read(self, node: exp.Expr) -> list[str]:
        models = (table.meta_get("model") for table in self.find_all(node, exp.Table))
        return list(dict.fromkeys(filter(None, models)))

    def origins(self, node: exp.Expr) -> Origins:
        """The columns of the models read that an expression of the original SQL is made from."""
        statements = self._statements.values()
        columns = node.find_all(exp.Column)
        return self._past_inlined({o for it in columns for each in statements for o in each.origins(it)})

    def output_origins(self, column: str) -> Origins:
        field = self.statement.outputs.fields.get(column)
        return self._past_inlined(field.origins if field else ())

    def keys_of(self, source: exp.Expr) -> tuple[tuple[str, ...], ...]:
        """Those that the prover derives for a table, a step or a subquery."""
        assert self.statement.owner
        sql = self.sql(exp.select("*").from_(source.copy()))
        alone = replace(
            self.statement.owner, sql=sql, keys=(), columns={}, materialized="view", incremental=None
        )
        proof = self._checker.prove_model(alone, fix=False).proof
        return proof.grain.keys if proof else ()

    def sql(self, query: exp.Expr) -> str:
        return f"{self.with_clause(self.steps_read(query))} {self.text(query)}"

    def rows_of(self, step: str) -> str:
        return self.sql(exp.select("*").from_(self.reference(step)))

    def with_clause(self, steps: list[str]) -> str:
        for step in set(steps) - self._texts.keys():
            self._texts[step] = self.text(self._steps[step])
        listed = ", ".join(f"{step} as {self._texts[step]}" for step in steps)
        return listed and f"with {'recursive ' * self._is_recursive}{listed}"

    def text(self, node: exp.Expr) -> str:
        return self.statement.to_sql(node)

    def reference(self, step: str) -> exp.Table:
        table = exp.to_table(step)
        table.meta["step"] = step
        return table

    def altered(self) -> None:
        """Call it after changing a step's tree."""
        self._texts.clear()

    def _add(self, model: Model) -> Statement:
        statement = self._checker.prover.models.read(model)
        self._statements[model.name] = statement
        tables = list(statement.tree.find_all(exp.Table))
        for table in tables:
            if (parent := table.meta_get("model")) in self._inlined:
                if parent not in self._statements:
                    self._add(self.catalog.models[parent])
                _point_at(table, self.name_of(parent))
        names: dict[int, str] = {}
        self._hoist(statement.tree, names)
        for table in tables:
            if table.meta_get("cte") in names and not table.meta_get("model"):
                _point_at(table, names[table.meta["cte"]])
        self._steps[self.name_of(model.name)] = exp.Paren(this=statement.tree)
        self.titles[self.name_of(model.name)] = ""
        return statement

    def _hoist(self, query: exp.Expr, names: dict[int, str]) -> None:
        """A WITH inside a CTE comes before that CTE."""
        while clause := query.find(exp.With):
            self._is_recursive |= bool(clause.pop().args.get("recursive"))
            for cte in clause.expressions:
                self._hoist(cte.this, names)
                names[cte.meta["cte"]] = name = f"t2sql_step_{next(self._numbers)}"
                self._steps[name], self.titles[name] = exp.Paren(this=cte.this), cte.alias

    def _past_inlined(self, origins: Collection[Origin]) -> Origins:
        found: set[Origin] = set()
        for model, column in origins:
            if model in self._inlined and model in self._statements:
                field = self._statements[model].outputs.fields.get(column)
                found |= self._past_inlined(field.origins if field else ())
            elif model != OUTSIDE and column != UNLISTED:
                found.add((model, column))
        return frozenset(found)


def sources_of(select: exp.Expr) -> dict[str, exp.Expr]:
    """By alias, those whose columns the SELECT can name."""
    joins = (it for it in select.args.get("joins") or () if it.text("kind").upper() not in ("SEMI", "ANTI"))
    clauses = filter(None, (select.args.get("from_"), *joins))
    return {clause.this.alias_or_name: clause.this for clause in clauses}


def _point_at(table: exp.Table, step: str) -> None:
    if not table.alias:
        table.set("alias", exp.TableAlias(this=table.this.copy()))
    table.set("this", exp.to_identifier(step).update_positions(table.this))
    table.set("db", None)
    table.set("catalog", None)
    table.meta.pop("model", None)
    table.meta["step"] = step
