"""Checking a file that holds one query, and saving its fix."""

import os
from codecs import BOM_UTF8
from dataclasses import dataclass, replace
from pathlib import Path

from t2sql.check.checker import Checker
from t2sql.check.report import Probe, Report
from t2sql.check.syntax.script import Script
from t2sql.files import read_text, write_atomically


@dataclass(frozen=True)
class Checked:
    path: Path
    text: str  # that the findings point into
    report: Report
    fixed: bool = False
    not_fixed_because: str | None = None


@dataclass
class FileChecker:
    checker: Checker
    probe: Probe | None = None

    def check(self, path: Path, *, fix: bool = False) -> Checked:
        """Raises SetupError if the file can't be read. After a fix, the report is on the new text."""
        text = read_text(path)
        checked = Checked(path, text, self.checker.check(text, probe=self.probe))
        rewrite = checked.report.fix
        if not fix or rewrite is None:
            return checked
        if checked.report.other_reading:
            return replace(checked, not_fixed_because="the repeats may be meant")
        fixed = with_query(text, rewrite, self.checker.access.catalog.dialect)
        if fixed is None:
            return replace(checked, not_fixed_because="the rewrite would lose its comments")
        if obstacle := save_alike(path, fixed):
            return replace(checked, not_fixed_because=obstacle)
        return Checked(path, fixed, replace(self.checker.check(fixed, probe=self.probe), fix=rewrite), True)


def with_query(text: str, query: str, dialect: str) -> str | None:
    """A heading comment and the final semicolon stay. None if a comment inside the query would be lost."""
    script = Script(text, dialect)
    if any(script.tokens[0].start < gap.start < script.end for gap in script.comments()):
        return None
    return text[: script.tokens[0].start] + query + text[script.end :]


def save_alike(path: Path, text: str) -> str | None:
    """With the file's own byte order mark and line ends. Gives the reason if it was not saved."""
    if str(path) == "-":
        return "it came from stdin"
    if not os.access(path, os.W_OK):
        return "it is read-only"
    old = path.read_bytes()
    line_end = "\r\n" if b"\r\n" in old else "\r" if b"\r" in old else "\n"
    try:
        write_atomically(path, BOM_UTF8 * old.startswith(BOM_UTF8) + text.replace("\n", line_end).encode())
    except OSError as error:
        return f"it can't be written ({error.strerror})"
    return None
