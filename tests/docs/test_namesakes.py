import pytest

from t2sql.catalog.types import Catalog, Column, Key, Model
from t2sql.docs.namesakes import likely_parent
from t2sql.query.links import Links

TABLES = {
    "stg_airports": "airport_id",
    "dim_airports": "airport_id",
    "addresses": "id",
    "currencies": "code",
    "employees": "employee_id manager_id",
    "categories": "category_id parent_id parent_category_id",
    "DimDate": "DateKey",
    "items": "item_id",
    "line_items": "line_item_id",
    "trips": "trip_id origin_airport_id billing_address_id fare_currency_code approved_by old_line_item_id "
    "DueDateKey batch_id airport_count outside_airport_id",
}


def catalog_of(tables):
    models = {}
    for name, text in tables.items():
        types = {it: "text" if it.startswith("outside") else "integer" for it in text.split()}
        columns = {it.lower(): Column(it, data_type) for it, data_type in types.items()}
        keys = (Key(frozenset(text.lower().split()[:1]), "test"),)
        models[name] = Model(name, unique_id=f"model.p.{name}", relation=name, columns=columns, keys=keys)
    return Catalog(models=models)


def parent_of(column, tables):
    catalog, (model, name) = catalog_of(tables), column.split(".")
    links = Links(catalog, lambda each: catalog.models[each].keys)
    found = likely_parent(catalog.models[model], name, catalog, links)
    return found and f"{found.model.name}.{found.key}"


@pytest.mark.parametrize(
    ("column", "parent"),
    [
        ("trips.origin_airport_id", "dim_airports.airport_id"),
        ("trips.billing_address_id", "addresses.id"),
        ("trips.fare_currency_code", "currencies.code"),
        ("trips.old_line_item_id", "line_items.line_item_id"),
        ("trips.duedatekey", "DimDate.datekey"),
        ("trips.approved_by", "employees.employee_id"),
        ("employees.manager_id", "employees.employee_id"),
        ("categories.parent_id", "categories.category_id"),
        ("categories.parent_category_id", "categories.category_id"),
        ("trips.batch_id", None),
        ("trips.airport_count", None),
        ("trips.outside_airport_id", None),  # text, and the key is a number
        ("trips.trip_id", None),
    ],
)
def test_the_parent_that_a_name_points_to(column, parent):
    assert parent_of(column, TABLES) == parent


def test_a_role_that_two_models_could_fill_is_not_guessed():
    tables = TABLES | {"users": "user_id"}
    assert parent_of("trips.approved_by", tables) is None
    assert parent_of("employees.manager_id", tables) == "employees.employee_id"
