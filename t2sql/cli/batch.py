"""The questions of one command: its arguments, a file of lines, or a spreadsheet's `question` column."""

import csv
import io
import re
from pathlib import Path

from t2sql.errors import SetupError
from t2sql.files import read_text

_COLUMN = "question"
# Its cell, with the delimiter on either side. In much of Europe, Excel saves CSV with semicolons.
_HEADER = re.compile(rf'(?:^|([,;\t])) *"?{_COLUMN}"? *(?:([,;\t])|$)', re.IGNORECASE | re.MULTILINE)


def questions_from(words: list[str] | None, batch: Path | None) -> list[str]:
    if bool(words) == (batch is not None):
        raise SetupError("Give a question or --batch FILE, and not both.")
    if batch is None:
        return [" ".join(words or [])]
    text, suffix = read_text(batch), batch.suffix.lower()
    found = _column(text, batch) if suffix in (".csv", ".tsv") else None
    questions = [each.strip() for each in (text.split("\n") if found is None else found) if each.strip()]
    if not questions:
        raise SetupError(f"{batch} holds no question. Write one on each line.")
    return questions


def _column(text: str, path: Path) -> list[str]:
    """Rows above the header are a title. A sheet of one column needs no header."""
    beside = _HEADER.search(text)
    delimiter = (beside and (beside[1] or beside[2])) or ("\t" if path.suffix.lower() == ".tsv" else ",")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True)
    try:
        rows = [(reader.line_num, row) for row in reader if any(map(str.strip, row))]
    except csv.Error as error:
        raise SetupError(f"{path} is not valid CSV on line {reader.line_num}: {error}.") from error
    names = [[cell.strip().lower() for cell in row] for _, row in rows]
    top = next((at for at, row in enumerate(names) if _COLUMN in row), 0)
    rows, header = rows[top:], names[top] if rows else []
    if header.count(_COLUMN) != 1:
        if any(len(row) > 1 for _, row in rows) or (header and ";" in header[0]):
            raise SetupError(f"{path} should have one column named `{_COLUMN}`. Put that in its first row.")
        return [" ".join(row[0].split()) for _, row in rows]
    at = header.index(_COLUMN)
    for line, row in rows:
        if any(map(str.strip, row[len(header) :])):
            raise SetupError(
                f"Line {line} of {path} has more cells than the header. Quote a question that has a comma."
            )
    return [" ".join(row[at].split()) for _, row in rows[1:] if at < len(row)]
