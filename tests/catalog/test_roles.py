"""Entities, their dates and units, on catalogs named as real packages name theirs."""

import pytest

from t2sql.catalog.roles.dates import own_dates
from t2sql.catalog.roles.entities import entities_of
from t2sql.catalog.roles.units import Unit, unit_of
from t2sql.catalog.types import Catalog, Column, Key, Model
from t2sql.query.graph import JoinGraph


def model(name, columns, key=None, **fields):
    kinds = {column: "timestamp" if column.endswith(("_at", "_on")) else "int" for column in columns.split()}
    keys = (Key(frozenset(key.split()), "a test"),) if key else ()
    listed = {column: Column(column, kind) for column, kind in kinds.items()}
    return Model(name, relation=name, columns=listed, keys=keys, **fields)


def catalog(*models):
    return Catalog(models={each.name: each for each in models})


def homes(project, name):
    return [entity.home for entity in entities_of(project).named(name.split())]


def graph(project):
    return JoinGraph(project, lambda name: project.models[name].keys)


STAGED = model("stg_fleet__truck", "truck_id")


def test_a_mart_that_says_what_its_rows_are_beats_its_staging_model():
    mart = model(
        "fleet__truck_overview", "truck_id", description="Each record represents a truck, with trips."
    )
    project = catalog(
        STAGED, mart, model("int_fleet__trucks", "truck_id"), model("stg_fleet__truck_tmp", "id")
    )
    [entity] = entities_of(project).named(["trucks"])
    assert (entity.home, entity.key, entity.key_basis) == ("fleet__truck_overview", "truck_id", "name")
    assert entity.others == ("stg_fleet__truck", "int_fleet__trucks")


@pytest.mark.parametrize(
    "details",
    [
        model("fleet__truck_details", "truck_id part"),
        model("fleet__truck_details", "truck_id part", key="truck_id part"),
        model("fleet__truck_details", "detail_id truck_id", key="detail_id"),
        model("fleet__truck_details", "truck_id", description="Each record represents a truck per day."),
        model("fleet__truck_details", "truck_id", description="One row per truck part."),
    ],
)
def test_a_model_of_a_things_lines_is_never_its_home(details):
    assert homes(catalog(STAGED, details), "truck") == ["stg_fleet__truck"]


def test_meta_chooses_the_home():
    project = catalog(model("trucks", "truck_id"), model("vehicle_register", "truck_id", entity="truck"))
    assert homes(project, "truck") == ["vehicle_register"]


def test_two_source_systems_are_rivals_and_are_never_joined_by_name():
    trips = model("stg_fleet__trip", "trip_id truck_id")
    project = catalog(STAGED, model("stg_lease__truck", "truck_id", key="truck_id"), trips)
    assert homes(project, "truck") == ["stg_fleet__truck", "stg_lease__truck"]
    assert [link.parent for link in graph(project).links.to_parents(trips.name)] == ["stg_fleet__truck"]
    assert graph(project).paths(trips.name, "stg_lease__truck") == ()


def test_a_column_named_for_a_model_refers_to_its_bare_id():
    project = catalog(model("companies", "id", key="id"), model("trips", "id company_id", key="id"))
    [step] = graph(project).path("trips", "companies").steps
    assert (step.pairs, step.to_one) == ([("company_id", "id")], True)
    assert graph(project).links.children("companies") == ["trips"]


def test_a_model_of_versions_has_no_key_by_name():
    entity = entities_of(catalog(model("trucks", "truck_id valid_to"))).of("trucks")
    assert (entity.key, entity.key_basis) == ("", "none")


@pytest.mark.parametrize(
    ("columns", "own"),
    [
        ("created_at updated_at driver_id driver_created_at driver_last_login_at", "created_at"),
        ("trip_created_at billing_period_start_at closed_at", "trip_created_at"),
        ("created_at scheduled_at", "created_at scheduled_at"),
        ("_loaded_at started_at", "started_at"),
    ],
)
def test_own_dates(columns, own):
    trips = model("trips", columns)
    assert own_dates(catalog(trips), trips) == tuple(own.split())


@pytest.mark.parametrize(
    ("name", "description", "unit"),
    [
        ("toll_cents", "", Unit("cents")),
        ("toll", "The toll, in cents.", Unit("cents")),
        ("toll", "In the smallest currency unit.", Unit("cents")),
        ("toll", "Either in the smallest currency unit or in the major one.", Unit("cents", False)),
        ("toll", "In dollars, converted from the source.", None),
        ("wait", "Time at the gate (minutes).", Unit("minutes")),
        ("built_year", "", None),
        ("trips", "Trips made in days when it rained.", None),
    ],
)
def test_units(name, description, unit):
    assert unit_of(Column(name, "int", description=description)) == unit
