"""What a dbt project declares, as plain data.

Models are referred to by `Model.name`, and columns by their name in lower case.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple, TypeVar, cast

from t2sql.catalog.incremental import Incremental
from t2sql.files import Cache

T = TypeVar("T")

ColumnKind = Literal["number", "text", "boolean", "date", "timestamp", "other", "unknown"]
ModelKind = Literal["model", "snapshot", "seed", "source"]
DISABLED = "it is disabled"  # a weakness


@dataclass(frozen=True)
class Column:
    name: str  # as SQL spells it; quote it if `quoted`
    data_type: str | None = None
    quoted: bool = False
    description: str = ""
    synonyms: tuple[str, ...] = ()  # with the names and labels of its semantic dimensions
    not_null: bool = False  # by a test or constraint that proves it
    accepted_values: tuple[str, ...] = ()
    sensitivity: frozenset[str] = frozenset()  # declared labels; `check.Access` follows lineage
    may_replace: tuple[str, ...] = ()  # labelled columns that the table lacks, if no YAML lists this one
    additive: bool | None = None  # False: `t2sql.additive: false`. True: a declared sum measure
    non_additive_over: str | None = None  # a balance: the column that it must not be summed across
    level: bool | None = None  # `t2sql.level`; see `roles.levels`
    currency: str | None = None  # `t2sql.currency`; see `roles.currencies`
    expression: str | None = None  # SQL over the model's columns, for `Model.computed` only
    unit: str | None = None  # as declared; `roles.units` also reads names and descriptions

    @property
    def kind(self) -> ColumnKind:
        return _kind_of(self.data_type)


@dataclass(frozen=True)
class Key:
    """No two rows agree on all of `columns`."""

    columns: frozenset[str]
    source: str  # in words, for proofs: "test unique_orders_order_id", "primary entity order"
    where: str | None = None  # it holds only for rows under this SQL condition
    nulls_distinct: bool = True  # rows with a NULL in the key may repeat, as `unique` allows
    weakness: str | None = None  # why it proves nothing: "its severity is warn"

    @property
    def proves(self) -> bool:
        return self.weakness is None

    @property
    def is_disabled(self) -> bool:
        return self.weakness == DISABLED


@dataclass(frozen=True)
class Join:
    """A declared foreign key. It is many-to-one only if `parent_columns` cover a key of the parent."""

    child: str
    child_columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    source: str
    enforced: bool = False  # a test or constraint proves that every non-null value has its parent


@dataclass(frozen=True)
class Validity:
    """Each row is one version of the record `key`, from `start` up to but not including `end`."""

    key: frozenset[str]
    start: str
    end: str  # NULL while the version lasts
    by_day: bool = False  # only the dates count, not the times of day


@dataclass(frozen=True)
class Measure:
    """A semantic layer's aggregate over one model."""

    name: str
    model: str
    agg: str  # sum, count, count_distinct, average, min, max, median, percentile, sum_boolean
    expression: str
    description: str = ""
    time_column: str | None = None  # a key of `Model.columns` or `Model.computed`
    non_additive_over: str | None = None
    where: str | None = None  # in the glossary: the key of a computed column that its rows must meet


@dataclass(frozen=True)
class MeasureFormula:
    """The arithmetic of a glossary measure."""

    left: "MeasureFormula | Measure | Decimal"
    operator: str
    right: "MeasureFormula | Measure | Decimal"


@dataclass(frozen=True)
class Term:
    """A glossary entry. Its names have this meaning and no other."""

    names: tuple[str, ...]
    kind: Literal["model", "column", "condition", "metric"]
    model: str = ""
    column: str = ""  # a key of `Model.columns` or `Model.computed`; a boolean one for a condition
    metric: str = ""


@dataclass(frozen=True)
class Model:
    """A model, snapshot, seed or source table."""

    name: str  # unique: `orders`; `pkg.orders` if shadowed; `orders.v1` if not latest; `source.table`
    unique_id: str = ""
    kind: ModelKind = "model"
    package: str = ""
    relation: str | None = None  # quoted as dbt quotes it; None when ephemeral
    materialized: str = "view"
    description: str = ""
    synonyms: tuple[str, ...] = ()
    columns: dict[str, Column] = field(default_factory=dict)
    columns_complete: bool = False  # False: the relation may have columns that are not listed
    computed: dict[str, Column] = field(default_factory=dict)  # semantic dimensions with an expression
    keys: tuple[Key, ...] = ()  # declared; `check.Checker.keys` adds those that follow from the SQL
    measures: tuple[Measure, ...] = ()
    time_column: str | None = None  # its own date, by `t2sql.date`, the glossary or the semantic layer
    partition_columns: tuple[str, ...] = ()
    incremental: Incremental | None = None
    sql: str | None = None  # free of Jinja, naming relations as the warehouse does; None if unknown
    code: str = ""  # where `sql` is unknown: its Jinja or Python, and the project's macros that it calls
    parents: tuple[str, ...] = ()
    sensitivity: frozenset[str] = frozenset()  # labels on the whole model
    tags: tuple[str, ...] = ()
    group: str | None = None
    access: str = "protected"
    path: str = ""  # of its SQL file, from its package's root
    properties_path: str | None = None  # of the YAML file that describes it
    installed: bool = False  # from a package, so not the project's own
    is_time_spine: bool = False
    granularities: dict[str, str] = field(default_factory=dict)  # a spine's custom ones, with their columns
    validity: Validity | None = None  # of a snapshot, or by the semantic layer's `validity_params`
    entity: str = ""  # the thing that it is declared to be the home of
    hooks: tuple[str, ...] = ()  # the code of each hook that may write to it, in lower case
    outdated: bool = False  # its relation was built from other SQL, and may hold what `sql` leaves out

    @property
    def sql_gives_all_rows(self) -> bool:
        """An incremental model's SQL describes one batch, and a custom materialization may do anything."""
        return self.materialized in ("table", "view", "ephemeral") and not self.hooks

    @property
    def domain(self) -> str:
        folders = self.path.replace("\\", "/").split("/")[1:-1]
        return self.group or (folders[-1] if folders else self.package)

    def field(self, name: str) -> Column | None:
        return self.columns.get(name.lower()) or self.computed.get(name.lower())


@dataclass(frozen=True)
class Metric:
    name: str
    type: str  # simple, ratio, derived, cumulative, conversion
    label: str = ""
    description: str = ""
    synonyms: tuple[str, ...] = ()
    definition: str = ""  # in short: "sum(amount) of payments where ...", "a / b"
    measures: tuple[Measure, ...] = ()  # all that it rests on, through other metrics too
    inputs: tuple[str, ...] = ()  # the metrics that it is computed from
    filtered: bool = False  # it, or an input, has a filter of its own
    additive: bool = False  # its values for separate groups and periods add up to the whole
    reads: frozenset[tuple[str, str]] = frozenset()  # (model, column), filters included
    sensitivity: frozenset[str] = frozenset()
    path: str = ""
    formula: MeasureFormula | Measure | None = None  # for a glossary measure, which MetricFlow does not know
    unit: str | None = None

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(measure.model for measure in self.measures))


@dataclass(frozen=True)
class SavedQuery:
    """A dbt saved query. `group_by`, `where` and `order_by` are in MetricFlow's own syntax."""

    name: str
    metrics: tuple[str, ...]
    label: str = ""
    description: str = ""
    synonyms: tuple[str, ...] = ()
    group_by: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    order_by: tuple[str, ...] = ()
    limit: int | None = None


class Digests(NamedTuple):
    """Of one model. They are the same on every target."""

    code: str  # its file and its configuration
    macros: dict[str, str]  # each that it calls. dbt lists more after a run than after a parse
    declarations: str  # its tests, constraints, meta and semantic model


@dataclass(frozen=True)
class Catalog:
    project: str = ""
    adapter: str = "duckdb"
    models: dict[str, Model] = field(default_factory=dict)
    joins: tuple[Join, ...] = ()
    metrics: dict[str, Metric] = field(default_factory=dict)
    saved_queries: dict[str, SavedQuery] = field(default_factory=dict)
    terms: dict[str, Term] = field(default_factory=dict)  # by the `term_key` of each name
    semantic_manifest: str | None = None  # dbt's JSON, for MetricFlow
    semantic_models: dict[str, str] = field(default_factory=dict)  # semantic model -> model
    refs: dict[tuple[str | None, str, str | None], str] = field(default_factory=dict)
    exposures: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the models that each one reads
    digests: dict[str, Digests] = field(default_factory=dict)  # by model
    metric_digests: dict[str, str] = field(default_factory=dict)
    disabled: frozenset[str] = frozenset()  # names of disabled models
    dbt_version: tuple[int, ...] = ()  # of the project's own dbt, such as (1, 8, 10)
    warnings: tuple[str, ...] = ()  # what the project declares and the artifacts may lack
    # These two bear only on queries that run, and only ever add doubt: see `builds.py`.
    outdated: frozenset[str] = frozenset()  # models that were built from other SQL than today's
    partial: frozenset[str] = frozenset()  # models whose last build left rows out
    fingerprint: str = ""  # changes whenever the contents do; give a filtered copy its own
    cache: Cache = field(default_factory=Cache)

    @property
    def dialect(self) -> str:
        """sqlglot's name for the adapter's SQL."""
        return dialect_of(self.adapter)

    def ref(self, name: str, package: str | None = None, version: str | None = None) -> Model | None:
        """What dbt's `ref()` resolves to, in any letter case."""
        return self.models.get(self.refs.get((package, name.lower(), version), ""))

    def source(self, source: str, table: str) -> Model | None:
        found = self.models.get(f"{source}.{table}")
        return found if found and found.kind == "source" else None

    def by_relation(self, *parts: str) -> Model | None:
        """By the unquoted parts of `[[database.]schema.]table`, if they fit exactly one relation."""
        found = self._by_relation.get(tuple(part.lower() for part in parts if part), [])
        return found[0] if len(found) == 1 else None

    def joins_of(self, model: str) -> list[Join]:
        """Joins with the model at either end."""
        return self._joins_by_model.get(model, [])

    def derived(self, name: str, build: Callable[[], T]) -> T:
        """A picklable index over this catalog, built once and kept until the catalog changes."""
        if name not in self._derived:
            self._derived[name] = self.cache.get(name, self.fingerprint, build)
        return cast(T, self._derived[name])

    @cached_property
    def _derived(self) -> dict[str, Any]:
        return {}

    @cached_property
    def _by_relation(self) -> dict[tuple[str, ...], list[Model]]:
        index = defaultdict(list)
        for model in self.models.values():
            parts = relation_parts((model.relation or "").lower())
            for start in range(len(parts)):
                index[parts[start:]].append(model)
        return index

    @cached_property
    def _joins_by_model(self) -> dict[str, list[Join]]:
        index = defaultdict(list)
        for join in self.joins:
            for end in dict.fromkeys((join.child, join.parent)):
                index[end].append(join)
        return index


def relation_parts(relation: str) -> tuple[str, ...]:
    """`"db"."main".orders` gives `("db", "main", "orders")`."""
    return tuple("".join(groups) for groups in _RELATION_PART.findall(relation))


def needs_quotes(name: str) -> bool:
    return not name.replace("$", "_").isidentifier() or name.startswith("$")


def dialect_of(adapter: str) -> str:
    return _DIALECTS.get(adapter, adapter if adapter in _SAME_NAME else "")


_RELATION_PART = re.compile(r'"([^"]*)"|`([^`]*)`|\[([^\]]*)\]|([^."`\[]+)')
_DIALECTS = {"sqlserver": "tsql", "synapse": "tsql", "glue": "spark", "alloydb": "postgres"}
_SAME_NAME = {
    *("athena", "bigquery", "clickhouse", "databricks", "duckdb", "fabric", "hive", "materialize"),
    *("mysql", "oracle", "postgres", "redshift", "snowflake", "spark", "sqlite", "starrocks", "trino"),
}
_KINDS: dict[ColumnKind, str] = {
    "other": r".*(\[\d*\]|array|struct|map[<(]|interval).*",
    "boolean": r"bool(ean)?|bit",
    "timestamp": r"(timestamp|datetime|smalldatetime).*",
    "date": r"date(32)?",
    "number": r"(u?(tiny|small|medium|big|huge)?int(eger|\d+)?|(big)?(numeric|decimal)\d*|number|long|short"
    r"|float\d*|(binary_)?(float|double)|real|(small)?money|(big|small)?serial)\b.*",
    "text": r"(n?(var)?char2?|character|bpchar|n?text|(fixed)?string|enum\d*|citext)\b.*",
}


@cache
def _kind_of(data_type: str | None) -> ColumnKind:
    if not data_type:
        return "unknown"
    name = data_type.strip().lower()
    while wrapped := re.fullmatch(r"(?:nullable|lowcardinality)\((.*)\)", name):  # ClickHouse
        name = wrapped[1]
    return next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, name)), "other")
