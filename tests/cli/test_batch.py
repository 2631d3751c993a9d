import pytest

from t2sql.cli.batch import questions_from
from t2sql.errors import SetupError

QUESTIONS = ["how many orders", "revenue by month, by country"]


def read(tmp_path, text, name="batch.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return questions_from(None, tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'question,owner,day\nhow many orders,,2025-03-04\n"revenue by month, by country",,\n'),
        ("a.CSV", '\ufeffid, Question \r\n\r\n1,how many orders\r\n,\r\n2,"revenue by month,\r\nby country"'),
        ("a.csv", 'how many orders\n"revenue by month, by country"\n'),
        ("a.csv", 'Weekly report\n\nquestion\nhow many orders\n"revenue by month, by country"\n'),
        ("a.csv", 'Exported,2025-03-04\nid,question\n1,how many orders\n2,"revenue by month, by country"\n'),
        ("a.tsv", "id\tquestion\n1\thow many orders\n2\trevenue by month, by country\n"),
        ("a.txt", "how many orders\n\nrevenue by month, by country\n"),
    ],
)
def test_a_spreadsheet_is_read_by_its_question_column(tmp_path, name, text):
    assert read(tmp_path, text, name) == QUESTIONS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("how many orders,,2025-03-04\n", "column named `question`"),
        ("id;text\n1;how many orders\n", "column named `question`"),
        ("question\nrevenue by month, by country\n", "Line 2 .* more cells"),
        ('question\n"how many orders\n', "not valid CSV"),
        ("question,owner\n", "holds no question"),
    ],
)
def test_a_sheet_that_could_be_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(SetupError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("delimiter", ";\t")
def test_the_header_tells_the_delimiter(tmp_path, delimiter):
    text = "Our questions, by team\nid|Question|owner\n1|revenue by month, by country|a\n"
    assert read(tmp_path, text.replace("|", delimiter)) == ["revenue by month, by country"]
