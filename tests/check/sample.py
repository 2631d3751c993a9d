"""A small catalog that needs no dbt, in any dialect."""

from dataclasses import replace

from t2sql.catalog.types import Catalog, Column, Join, Key, Model
from t2sql.check.access import Access
from t2sql.check.checker import Checker
from t2sql.settings import Settings

PII = frozenset({"pii"})
DIALECTS = ("duckdb", "postgres", "bigquery", "snowflake", "spark", "databricks", "redshift", "trino")


def model(name, columns="", *, key=None, **fields):
    """`columns` is a list of Column, or their names with spaces between. `email!` is labelled pii."""
    if isinstance(columns, str):
        columns = [
            Column(each.rstrip("!"), sensitivity=PII if "!" in each else frozenset())
            for each in columns.split()
        ]
    defaults = {"relation": f"db.main.{name}", "columns_complete": True, "unique_id": f"model.sample.{name}"}
    return Model(
        name,
        columns={column.name.lower(): column for column in columns},
        keys=(Key(frozenset(key.split()), f"test unique_{name}", nulls_distinct=False),) if key else (),
        **defaults | fields,
    )


def catalog_of(*models, **fields):
    refs = {
        (package, m.name, None): m.name for m in models for package in (None, "sample") if m.kind != "source"
    }
    return Catalog("sample", models={each.name: each for each in models}, **{"refs": refs} | fields)


def checker_of(catalog, **settings):
    return Checker(Access(catalog, Settings(**settings)))


def codes(report):
    return [finding.code for finding in report.findings]


def marked(sql, finding):
    return sql[finding.span.start : finding.span.end]


SAMPLE = catalog_of(
    model("customers", "customer_id customer_name email! country", key="customer_id"),
    model("orders", "order_id customer_id ordered_at status order_total", key="order_id"),
    model("notes", "note_id", columns_complete=False),
    model("leads", "lead_id phone!", columns_complete=False),
    model("raw_orders", "order_id", kind="seed"),
    model("erp.invoices", "invoice_id", kind="source", relation="db.erp.invoices"),
    joins=(Join("orders", ("customer_id",), "customers", ("customer_id",), "test", enforced=True),),
)


def sample_in(dialect):
    return replace(SAMPLE, adapter=dialect)
