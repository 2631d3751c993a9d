import pytest
import yaml

from t2sql.editing.yaml_text import YamlText

ENTRY = {"id": "new", "question": "매출: {all}?", "sql": "select 1\nfrom {{ ref('t') }}"}
OLD = "  - id: a  # why\n    sql: &s |\n      select 1\n      # not a comment\n"


def appended(text, entry):
    file = YamlText(text, "questions:")
    file.add(file.root, "questions", [entry])
    return file.edited()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "today: 2025-01-01\n",
        "questions:",
        "questions:  # none yet\ntoday: 2025-01-01\n",
        f"# head\nquestions:\n{OLD}",
        f"questions:\n{OLD}\n  - id: b\n    sql: *s\n\n# about the date\ntoday: 2025-01-01\n",
        f"---\nquestions:\n{OLD}...\n",
        f"\ufeffquestions:\n{OLD}".replace("\n", "\r\n"),
        "questions:\n- id: a-b\n  sql: x",
        "questions:\n    -\n        id: a\n",
        "questions: [{id: a}]  # flow\n",
        '{"questions": []}',
        "questions: []  # mine\n",
        f"questions:\n{OLD}".replace("\n", "\r"),
    ],
)
def test_every_other_byte_stays(text):
    after = appended(text, ENTRY)
    old = yaml.safe_load(text) or {}
    assert yaml.safe_load(after) == old | {"questions": [*(old.get("questions") or []), ENTRY]}
    kept = len(next((text[:at] for at in range(len(text)) if text[at] != after[at]), text))
    assert after.endswith(text[kept:])
    assert after.count("\n") == after.count("\r\n") or "\r\n" not in text


@pytest.mark.parametrize(
    "sql", ["a  \n\n\tb", " a\nb\n", "a\r\nb", "a\n\x85\u2028\x7f\x1b", "no", "1", "a # b: c"]
)
def test_any_text_comes_back(sql):
    for text in ("", "questions: []"):
        assert yaml.safe_load(appended(text, {"sql": sql})) == {"questions": [{"sql": sql}]}


def test_the_layout_of_the_list_is_followed():
    text = "questions:\n- id: a\n\n- id: b\n  # tolerance: 0.1\n"
    assert appended(text, {"id": "c"}) == text + "\n- id: c\n"


def test_a_comment_stays_with_the_key_below_it():
    text = "questions:\n  - id: a\n\n# the date\ntoday: 2025-01-01\n"
    assert appended(text, {"id": "b"}) == text.replace("a\n\n", "a\n  - id: b\n\n")
