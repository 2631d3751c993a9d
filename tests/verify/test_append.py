import pytest
import yaml

from t2sql.verify.append import appended

ENTRY = {"id": "new", "question": "매출: {all}?", "sql": "select 1\nfrom {{ ref('t') }}\n"}
OLD = "  - id: a  # why\n    sql: &s |\n      select 1\n      # not a comment\n"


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
    ],
)
def test_every_other_byte_stays(text):
    after = appended(text, ENTRY)
    old = yaml.safe_load(text) or {}
    assert yaml.safe_load(after) == old | {"questions": [*(old.get("questions") or []), ENTRY]}
    kept = len(next((text[:at] for at in range(len(text)) if text[at] != after[at]), text))
    assert after.endswith(text[kept:])
    assert after.count("\n") == after.count("\r\n") or "\r" not in text


def test_an_empty_list_becomes_a_block():
    assert appended("questions: []  # mine\n", {"id": "a"}) == "questions:  # mine\n  - id: a\n"


def test_a_comment_stays_with_the_key_below_it():
    text = "questions:\n  - id: a\n\n# the date\ntoday: 2025-01-01\n"
    assert appended(text, {"id": "b"}) == text.replace("a\n\n", "a\n  - id: b\n\n")
