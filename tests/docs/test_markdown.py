import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2 import Environment
from markdown_it import MarkdownIt

from t2sql.catalog.generated import attributed, own_words
from t2sql.docs.markdown import code, prose, sql_block

PIECES = [*"{}%#*_`[]()<>!\\&;~|-“” \na", "http://a.b", "<b>", "&lt;", "{% enddocs %}", "{{ 1 }}", "```"]


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_runs_as_jinja_or_markup(text):
    page = f"a {prose(text)} {code('a' + text)}\n\n{sql_block(text)}."
    assert Environment().from_string(page).render() == page
    blocks = MarkdownIt().enable("strikethrough").parse(page)
    assert {each.type for block in blocks for each in block.children or ()} <= {"text", "code_inline"}
    assert {block.type for block in blocks} <= {"paragraph_open", "inline", "paragraph_close", "code_block"}
    assert own_words(f"Mine. {attributed(prose(text), prose(text))}") == "Mine."


@pytest.mark.parametrize("text", ["The order_id of a `big_sale` (net), if a < b & 5% off.", "{days}일 동안"])
def test_ordinary_text_is_unchanged(text):
    assert prose(text) == text
