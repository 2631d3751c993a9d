import pytest

from t2sql.catalog.types import Catalog, Column, Join, Key, Model
from t2sql.errors import Stop
from t2sql.query.graph import JoinGraph
from t2sql.query.types import Field


def model(name, columns, key=None, **more):
    """The first column is the key, unless `key` says otherwise. Names that end in `_at` are times."""
    names = columns.split()
    typed = {each: Column(each, "timestamp" if each.endswith("_at") else "integer") for each in names}
    keys = (Key(frozenset((key or names[0]).split()), "test"),) if key != "" else ()
    return Model(name, relation=name, columns=typed, keys=keys, **more)


def graph_of(*models, joins=""):
    """`joins` are written `child.column>parent`, to the parent's first column."""
    by_name = {each.name: each for each in models}
    declared = []
    for text in joins.split():
        child, column, parent = text.replace(">", ".").split(".")
        declared.append(Join(child, (column,), parent, (next(iter(by_name[parent].columns)),), "test"))
    return JoinGraph(Catalog(models=by_name, joins=tuple(declared)), lambda name: by_name[name].keys)


TRADE = graph_of(
    model("nations", "id"),
    model("buyers", "id nation joined_at"),
    model("sellers", "id nation"),
    model("deals", "id buyer made_at paid_at"),
    model("parts", "id"),
    model("lines", "id deal seller part buyer"),
    model("calls", "id buyer _loaded_at"),
    model("offers", "part seller", key="part seller"),
    model("notes", "deal", key=""),
    model("receipts", "deal"),
    joins="buyers.nation>nations sellers.nation>nations deals.buyer>buyers lines.deal>deals "
    "lines.buyer>buyers lines.seller>sellers lines.part>parts calls.buyer>buyers offers.part>parts "
    "offers.seller>sellers notes.deal>deals receipts.deal>deals",
)


@pytest.mark.parametrize(
    ("source", "target", "via", "kind", "to_one", "steps"),
    [
        ("deals", "deals", (), "same", True, ""),
        ("deals", "nations", (), "parent", True, "deals.buyer buyers.nation"),
        ("lines", "buyers", (), "parent", True, "lines.buyer"),
        ("lines", "buyers", ("lines.deal",), "parent", True, "lines.deal deals.buyer"),
        ("lines", "nations", ("lines.seller",), "parent", True, "lines.seller sellers.nation"),
        ("buyers", "notes", (), "child", False, "deals.buyer notes.deal"),
        ("deals", "receipts", (), "child", True, "receipts.deal"),
        ("deals", "parts", (), "bridge", False, "lines.deal lines.part"),
        ("deals", "calls", (), "shared", False, "deals.buyer calls.buyer"),
    ],
)
def test_paths(source, target, via, kind, to_one, steps):
    path = TRADE.path(source, target, via)
    assert (path.kind, path.to_one, " ".join(path.via)) == (kind, to_one, steps)


@pytest.mark.parametrize(("source", "target"), [("lines", "nations"), ("parts", "sellers")])
def test_two_ways_are_a_question(source, target):
    with pytest.raises(Stop) as raised:
        TRADE.path(source, target)
    assert raised.value.status == "clarify"
    assert len(TRADE.paths(source, target)) == 2


def test_a_longer_way_through_other_models_is_a_rival():
    graph = graph_of(
        *(model(name, "id up other") for name in ("sales", "shops", "people", "homes", "regions")),
        joins="sales.up>shops shops.up>regions sales.other>people people.up>homes homes.up>regions",
    )
    assert len(graph.paths("sales", "regions")) == 2


def test_default_time():
    assert TRADE.time_field("buyers") == Field("buyers", "joined_at")
    assert TRADE.time_field("calls") == Field("buyers", "joined_at", ("calls.buyer",))
    assert TRADE.time_fields("parts") == ()
    with pytest.raises(Stop, match=r"deals\.made_at or deals\.paid_at"):
        TRADE.time_field("notes")


def test_joins_by_name():
    graph = graph_of(
        model("stg_pets", "pet_id owner_id"),
        model("pets", "pet_id owner_id", parents=("stg_pets",)),
        model("pet_scores", "pet_id"),
        model("owners", "owner_id"),
        model("shots", "id pet_id"),
        model("vets", "id"),
    )
    path = graph.path("shots", "owners")
    assert path.via == ("shots.pet_id", "pets.owner_id")
    assert all(step.link.inferred for step in path.steps)
    assert graph.path("shots", "pet_scores").via == ("shots.pet_id",)
    assert graph.paths("shots", "vets") == ()


@pytest.mark.parametrize(
    ("column", "joined"),
    [
        ("vet_id", True),
        ("vetkey", True),
        ("vet_no", True),
        ("city", False),
        ("row_id", False),
        ("uuid", False),
    ],
)
def test_only_the_name_of_a_key_suggests_a_join(column, joined):
    graph = graph_of(model("vets", column), model("pets", f"pet_id {column}"))
    assert bool(graph.paths("pets", "vets")) == joined


def test_a_hub_with_thousands_of_children_has_its_paths():
    facts = [model(f"fact{n}", f"fact{n}_id hub_id fact{n // 2}_id side{n % 40}_id") for n in range(2000)]
    graph = graph_of(
        model("hubs", "hub_id"),
        model("alone", "id"),
        *facts,
        *(model(f"side{n}", f"side{n}_id") for n in range(40)),
    )
    assert graph.path("fact1999", "hubs").via == ("fact1999.hub_id",)
    assert graph.paths("alone", "hubs") == ()
    assert graph.paths("side3", "hubs")[0].kind == "bridge"
