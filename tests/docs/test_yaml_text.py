"""Editing a properties file: the YAML means what it did, plus what was added, and only gains bytes."""

import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2 import Environment

from t2sql.docs.properties import Properties, Wanted, WantedColumn

CALL = "{{ doc('t2sql__m') }}"
LINK = {"relationships": {"arguments": {"to": "ref('p')", "field": "id"}}}


def wanted(name="m", described=True, tests=()):
    columns = {
        key: WantedColumn(
            key, False, f"t2sql__{name}__{key}", lambda: "text", True, list(tests) * (key == "a")
        )
        for key in ("a", "no")
    }
    return Wanted("models", name, described, f"t2sql__{name}", "notes", columns)


def enriched(text, *models):
    file = Properties(text)
    return file.enriched(models or [wanted()]), file.skipped


def rendered(description):
    return Environment().from_string(description).render(doc=lambda name: f"<{name}>", var=str.upper)


def only_gained(before, after):
    rest = iter(after)
    return all(character in rest for character in before)


def spellings(text):
    return text, text.rstrip("\n"), text.replace("\n", "\r"), "\ufeff" + text.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("- name: m\n", ""),
        ("- name: m  # why\n  description:\n  columns:\n", ""),
        ("- name: m\n  description: ''\n  columns: []  # none yet\n", ""),
        ("- name: m\n  description: 한 줄 🙂 text  # why\n", "한 줄 🙂 text"),
        ("- name: m\n  description: one\n    two\n\n  # next\n  tags: [x]\n", "one two"),
        ("- name: m\n  description: \"{{ doc('own') }}\"\n", "<own>"),
        ("- name: m\n  description: '{{ var(\"x\") }} it''s'\n", "X it's"),
        ("- name: m\n  description: |  # why\n    one\n      two\n\n# end\n", "one\n  two"),
        ("- name: m\n  description: >-\n      one\n      two\n  columns:\n  - name: A\n", "one two"),
        ("- name: m\n  description: |+\n    one\n\n\n", "one"),
        (f"- name: m\n  description: {'long ' * 200}line\n", f"{'long ' * 200}line"),
        ("- name: m\n  description: |\n    one\n    \u3000\n", "one"),
        ("- &entry\n  name: m\n  description: &words !!str one\n", "one"),
        ("- {name: m, description: it's, columns: [{name: a}, ]}\n", "it's"),
        ("- {name: m, description: , columns: }\n", ""),
        ("-   name: m\n    columns:\n        -   name: a\n            tests:\n            - not_null\n", ""),
        ("- name: m\n  columns: &all\n  - name: a\n    data_tests: [not_null]\n    meta: *shared\n", ""),
        ("- name: m\n  columns:\n  - <<: *shared\n    name: a\n    data_tests:\n", ""),
    ],
)
def test_every_style_only_gains_text(entry, words):
    for before in spellings(f"x: &shared {{k: v}}\nmodels:\n{entry}"):
        after, skipped = enriched(before, wanted(tests=["unique", LINK]), wanted("new", described=False))
        model, new = yaml.safe_load(after)["models"]
        assert not skipped and only_gained(before.replace("''", "", "description: ''" in before), after)
        assert re.fullmatch(rf"{re.escape(words)}\s*<t2sql__m>\s*", rendered(model["description"]))
        a, no = model["columns"]
        assert (a.get("tests") or a["data_tests"])[-2:] == ["unique", LINK]
        assert no == {"name": "no", "description": "{{ doc('t2sql__m__no') }}"}
        assert new["name"] == "new" and len(new["columns"]) == 2
        assert after.count("\r\n") in (0, after.count("\n"))
        assert enriched(after, wanted(), wanted("new"))[0] == after


@pytest.mark.parametrize(
    "before", ["", "# nothing yet", "version: 2\n", "models:\n", "---\nmodels: []\n", "{}"]
)
def test_a_model_with_no_entry_gets_one(before):
    after, _ = enriched(before, wanted(described=False))
    assert only_gained(before, after) and yaml.safe_load(after)["models"][0]["description"] == CALL


@pytest.mark.parametrize(
    "before",
    [
        "models:\n- {name: m, description: &d one, columns: &c []}\n"
        "- {name: o, description: *d, columns: *c}\n",
        "models:\n- &base {name: o, description: one, columns: []}\n- {<<: *base, name: m}\n",
        "models:\n- name: \"{{ var('which') }}\"\n",
        "models: [name: m]\n",
    ],
)
def test_what_is_shared_or_computed_is_left_and_reported(before):
    after, skipped = enriched(before)
    assert after == before and skipped


@pytest.mark.parametrize("place", ["meta: {k: v}", "config: {meta: {k: v}}", "x: |\n      one\n          "])
def test_what_a_column_has_stays_where_it_is(place):
    before = f"models:\n- name: m\n  columns:\n  - name: a\n    {place}\n"
    after, _ = enriched(before, wanted(tests=["unique"]))
    old, new = (yaml.safe_load(text)["models"][0]["columns"][0] for text in (before, after))
    assert new == old | {"description": "{{ doc('t2sql__m__a') }}", "data_tests": ["unique"]}
    assert list(new)[:2] == ["name", "description"]


def test_a_column_with_a_computed_name_gets_no_second_entry():
    after, _ = enriched("models:\n- name: m\n  columns:\n  - name: \"{{ var('a') }}\"\n")
    assert len(yaml.safe_load(after)["models"][0]["columns"]) == 1


def test_a_renamed_entry_follows_its_model_and_a_described_column_is_kept():
    before = "models:\n- name: m\n  description: one {{ doc('t2sql__old') }} two\n  columns:\n"
    before += "  - {name: a, description: Mine.}\n  - {name: 'no', description: Mine too.}\n"
    assert enriched(before)[0] == before.replace("t2sql__old", "t2sql__m")


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    words=st.text("ab #:'\"\n-|>,[é한🙂", max_size=30),
    flow=st.sampled_from([True, False, None]),
    style=st.sampled_from([None, "'", '"', "|", ">"]),
    indent=st.integers(2, 5),
    width=st.sampled_from([20, 200]),
)
def test_any_dump_keeps_its_meaning(words, flow, style, indent, width):
    other = {"name": "other", "description": words}
    model = {"name": "m", "description": words, "columns": [{"name": "a", "meta": {"k": words}}]}
    layout = {"default_flow_style": flow, "default_style": style, "indent": indent, "width": width}
    before = yaml.dump({"models": [model, other]}, allow_unicode=True, sort_keys=False, **layout)
    edited, same = yaml.safe_load(enriched(before, wanted(tests=[LINK]))[0])["models"]
    assert same == other and edited["columns"][0]["meta"] == {"k": words}
    assert rendered(edited["description"]).replace("<t2sql__m>", "").strip() == words.strip()
    assert edited["columns"][0]["data_tests"] == [LINK] and "t2sql__m" in edited["description"]
