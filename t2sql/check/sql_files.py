"""Checking files: plain SQL, or a dbt model's."""

import os
from codecs import BOM_UTF8
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from t2sql.catalog.types import Model
from t2sql.check.checker import Checker
from t2sql.check.report import Finding, Probe, Report, Span
from t2sql.check.syntax.script import Script, has_other_jinja
from t2sql.files import read_text, write_atomically


@dataclass(frozen=True)
class Checked:
    path: Path
    text: str  # that the findings point into
    report: Report
    model: str | None = None
    fixed: bool = False
    not_fixed_because: str | None = None


@dataclass
class FileChecker:
    checker: Checker
    root: Path  # of the project
    probe: Probe | None = None

    def check(self, path: Path, model: Model | None = None, *, fix: bool = False) -> Checked:
        """Raises SetupError if the file can't be read. After a fix, the report is on the new text."""
        model = model or self.model_at(path)
        text = read_text(path)
        checked = Checked(path, text, self._report(text, model), model.name if model else None)
        rewrite = checked.report.fix
        if not fix or rewrite is None:
            return checked
        script = Script(text, self.checker.access.catalog.dialect)
        if reason := _obstacle(path, script):
            return replace(checked, not_fixed_because=reason)
        # A heading comment and the final semicolon stay.
        text = text[: script.tokens[0].start] + rewrite + text[script.end :]
        try:
            _save_alike(path, text)
        except OSError as error:
            return replace(checked, not_fixed_because=f"it can't be written ({error.strerror})")
        return replace(checked, text=text, report=replace(self._report(text, model), fix=rewrite), fixed=True)

    def model_at(self, path: Path) -> Model | None:
        # Most files are not, and resolving each path would cost as much as checking it.
        return self._models.get(path.resolve()) if path.name in self._file_names else None

    def _report(self, text: str, model: Model | None) -> Report:
        if model is None:
            return self.checker.check(text, probe=self.probe)
        if model.path.endswith(".sql") and not has_other_jinja(text):
            return self.checker.check_model(replace(model, sql=text), probe=self.probe)
        report = self.checker.check_model(model, probe=self.probe)
        findings = tuple(_moved(finding, model.sql or "", text) for finding in report.findings)
        return replace(report, findings=findings, fix=None)

    @cached_property
    def _own_models(self) -> list[Model]:
        models = self.checker.access.catalog.models.values()
        return [model for model in models if model.kind in ("model", "snapshot") and not model.installed]

    @cached_property
    def _file_names(self) -> set[str]:
        return {model.path.replace("\\", "/").rpartition("/")[2] for model in self._own_models}

    @cached_property
    def _models(self) -> dict[Path, Model]:
        return {(self.root / model.path).resolve(): model for model in self._own_models}


def _obstacle(path: Path, script: Script) -> str | None:
    if str(path) == "-":
        return "it came from stdin"
    if any(script.tokens[0].start < gap.start < script.end for gap in script.comments()):
        return "the rewrite would lose its comments"
    return None if os.access(path, os.W_OK) else "it is read-only"


def _save_alike(path: Path, text: str) -> None:
    """With the file's own byte order mark and line ends."""
    old = path.read_bytes()
    line_end = "\r\n" if b"\r\n" in old else "\r" if b"\r" in old else "\n"
    write_atomically(path, BOM_UTF8 * old.startswith(BOM_UTF8) + text.replace("\n", line_end).encode())


def _moved(finding: Finding, compiled: str, source: str) -> Finding:
    """From the compiled SQL to the model's file: to the same text, or else to the lines that gave it."""
    from difflib import SequenceMatcher

    if finding.span is None:
        return finding
    ours, theirs = compiled.splitlines(keepends=True), source.splitlines(keepends=True)
    our_starts, their_starts = ([0, *accumulate(map(len, lines))] for lines in (ours, theirs))
    blocks = SequenceMatcher(
        None, [line.rstrip() for line in ours], [line.rstrip() for line in theirs]
    ).get_opcodes()

    def place(offset: int) -> Span:
        line = sum(start <= offset for start in our_starts[1:-1])
        kind, first, last, low, high = next(block for block in blocks if block[1] <= line < block[2])
        if last - first == high - low:
            low, high = low + line - first, low + line - first + 1
        if kind == "equal":
            at = their_starts[low] + offset - our_starts[line]
            return Span(at, at + 1)
        low = min(low, len(theirs) - 1)
        return Span(their_starts[low], max(their_starts[low] + 1, their_starts[max(high, low + 1)] - 1))

    return replace(finding, span=Span(place(finding.span.start).start, place(finding.span.end - 1).end))
