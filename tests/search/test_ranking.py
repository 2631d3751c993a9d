import pickle
import random

import pytest

from t2sql.catalog import Catalog, Column, Join, Key, Model
from t2sql.catalog.search import SearchIndex, ValueMatch
from t2sql.catalog.search.index import build_index
from t2sql.catalog.search.words import terms, unglued


def model(name, *columns, **more):
    return Model(name, columns={column.lower(): Column(column) for column in columns}, **more)


def index_of(*models, joins=()):
    declared = tuple(Join(child, (column,), parent, (column,), "test") for child, column, parent in joins)
    return SearchIndex(Catalog(models={each.name: each for each in models}, joins=declared))


@pytest.fixture(scope="module")
def search(shop_catalog):
    return SearchIndex(shop_catalog).search


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("Which suppliers are there?", "suppliers"),
        ("how many CLIENTS signed up", "customers"),
        ("where did each session come from", "visits"),
        ("결제 수단별로 보여줘", "payments"),
        ("거래처들의 가입일은?", "customers"),
    ],
)
def test_the_named_model_comes_first_and_before_its_staging_model(search, question, first):
    assert search(question).models[0] == first


def test_finds_metrics_columns_and_declared_values(search):
    found = search("revenue by sales channel for wholesale customers")
    assert found.metrics[0] == "revenue"
    assert found.columns[:2] == (("customers", "segment"), ("orders", "channel"))
    assert ("orders", "customer_id") in found.columns
    assert ValueMatch("customers", "segment", "wholesale") in found.values
    assert "time_spine" not in found.models


def test_a_value_from_the_data_brings_its_model(search):
    found = search("what about Zanzibar", [ValueMatch("suppliers", "country", "Zanzibar")])
    assert (found.models[0], found.columns[0]) == ("suppliers", ("suppliers", "country"))


@pytest.mark.parametrize("question", ["", "  ", "the of and", "???", "zzzyx", "\ud800"])
def test_no_match_finds_nothing(search, question):
    assert search(question).models == ()


@pytest.mark.parametrize("bridges", [["b1"], ["b1", "b2"]])
def test_adds_the_bridges_and_their_keys(bridges):
    chain = ["authors", *bridges, "prizes"]
    key = (Key(frozenset({"k0"}), "test"),)
    models = [model(name, f"k{at}", f"k{at + 1}", keys=key[at:], group=name) for at, name in enumerate(chain)]
    joins = [(chain[at], f"k{at}", chain[at - 1]) for at in range(1, len(chain))]
    found = index_of(*models, joins=joins).search("authors and prizes", limit=2)
    assert sorted(found.models) == sorted(chain)
    assert {("authors", "k0"), ("authors", "k1"), ("b1", "k1")} <= set(found.columns)


def test_look_alikes_do_not_crowd_out_the_model_for_the_other_words():
    copies = [model(f"rides_{year}", "fare", "tip", "stop_ref") for year in range(2000, 2015)]
    others = [model(f"other_{n}", "borough") for n in range(3)] + [model(f"x{n}", "y") for n in range(99)]
    found = index_of(*copies, *others).search("fare and tip of rides by borough")
    assert "other_0" in found.models


def test_glued_and_spaced_names_find_each_other():
    index = index_of(model("a", "postcode"), model("shelflife"), model("c", "shelf_no", "life_span"))
    assert index.search("by post code").models[0] == "a"
    assert "shelflife" in index.search("life").models[:2]
    assert unglued("startdate", {"start", "date"}) == ("start", "date")
    assert unglued("startdate", {"start"}) == ()


def test_terms_ignore_case_form_and_particles():
    assert terms("NetSales") == terms("net_sale") == terms("ＮＥＴ sales")
    assert terms("\u1112\u1161\u11ab\u1100\u1173\u11af") == terms("한글")
    assert "주문" in terms("총주문을")


def test_finds_a_model_among_40000_columns():
    pick = random.Random(1)
    words = ["".join(pick.choices("abcdefghijklmnop", k=7)) for _ in range(5000)]
    models = [
        model(f"m_{word}", "id", *("_".join(pick.sample(words, 2)) for _ in range(19)), group=word[0])
        for word in words[:2000]
    ]
    index = index_of(*models, joins=[(each.name, "id", models[0].name) for each in models[1:]])
    assert all(index.search(f"{word} by id").models[0] == f"m_{word}" for word in words[1:21])


def test_the_index_can_be_cached(shop_catalog):
    index = build_index(shop_catalog)
    assert pickle.loads(pickle.dumps(index)).models.matches("order") == index.models.matches("order")
