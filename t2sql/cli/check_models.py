"""The part of `t2sql check` that is about dbt models: choosing them, reviewing them, and writing files."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from t2sql.cli.output import warn
from t2sql.files import write_atomically
from t2sql.review.changes import changes_since
from t2sql.review.problems import ModelReview
from t2sql.review.reviewer import Reviewer
from t2sql.review.selection import has_sql, select_models
from t2sql.text import first_few, one_line

if TYPE_CHECKING:
    from t2sql.cli.check import ModelOptions
    from t2sql.pipeline import Pipeline


class ModelCheck:
    """`inputs` are in order: the path of each query, and the name of each model."""

    def __init__(
        self, pipeline: Pipeline, options: ModelOptions, selectors: list[str], files: list[Path]
    ) -> None:
        self._options, self._reviewer = options, Reviewer(pipeline.workspace)
        self._changes = changes_since(pipeline.workspace, options.state) if options.state else None
        self.fixed: set[str] = set()
        if options.state and not selectors and not files:
            selectors = ["state:modified+"]
        catalog, excluded = self._reviewer.catalog, options.exclude or []
        selected = select_models(catalog, selectors, excluded, self._changes) if selectors else []
        self.inputs = [*self._files_or_models(files), *(model.name for model in selected)]

    def reviews(self, *, probe: bool, fix: bool) -> dict[str, ModelReview]:
        """After a fix, the review is of the new text."""
        names = list(dict.fromkeys(each for each in self.inputs if isinstance(each, str)))
        if not names:
            return {}
        reviews = self._review(names, probe)
        fixes = {it.model: it.fix for it in reviews if fix and it.fix and _saved(it.path, it.fix)}
        if fixes:
            self.fixed = set(fixes)
            self._reviewer = Reviewer(workspace := replace(self._reviewer.workspace))
            self._changes = changes_since(workspace, self._options.state) if self._options.state else None
            reviews = [replace(it, fix=fixes.get(it.model, it.fix)) for it in self._review(names, probe)]
        if probe or self._options.example or self._options.write_tests:
            from t2sql.review.evidence import with_damage, with_examples

            reviews = with_damage(self._reviewer, reviews) if probe else reviews
            if self._options.example or self._options.write_tests:
                reviews = with_examples(self._reviewer, reviews, self._changes)
        return {review.model: review for review in reviews}

    def write_files(self, reviews: list[ModelReview]) -> None:
        if self._options.report:
            from t2sql.review.output import summary_markdown

            text = summary_markdown(reviews, shown_path, is_change=bool(self._changes))
            write_atomically(self._options.report, text.encode())
        for review in reviews if self._options.write_tests else ():
            for example in filter(None, (problem.example for problem in review.problems)):
                self._write_test(review.model, example.unit_test)

    def _review(self, names: list[str], probe: bool) -> list[ModelReview]:
        if not self._changes:
            return self._reviewer.review_with_probes(names) if probe else self._reviewer.review(names)
        if unknown := sorted(self._changes.without_earlier_sql.intersection(names)):
            warn(
                f"The state has no compiled SQL for {first_few(unknown, 3)}, so all findings there count as "
                "new. Write the state with `dbt compile`."
            )
        return self._reviewer.review_change(self._changes, names)

    def _files_or_models(self, files: list[Path]) -> Iterable[Path | str]:
        # Most files are not models, and resolving each path would cost as much as checking it.
        names, models = {file.name for file in files}, self._reviewer.catalog.models.values()
        alike = (
            it for it in models if has_sql(it) and it.path.replace("\\", "/").rpartition("/")[2] in names
        )
        by_path = {self._reviewer.path_of(model).resolve(): model.name for model in alike}
        return [by_path.get(file.resolve(), file) for file in files] if by_path else files

    def _write_test(self, model: str, text: str | None) -> None:
        if text is None:
            warn(f"No unit test was written for {model}: the example does not tell what the right rows are.")
            return
        name = text.partition("name: ")[2].partition("\n")[0]
        path = self._reviewer.path_of(self._reviewer.catalog.models[model]).with_name(f"{name}.yml")
        if not path.exists():
            write_atomically(path, text.encode())
            typer.echo(
                f"Wrote {one_line(shown_path(path))}. Run it with `dbt test --select {name}`.", err=True
            )


def shown_path(path: Path) -> str:
    return Path(os.path.relpath(path)).as_posix()


def _saved(path: Path, text: str) -> bool:
    from t2sql.check.sql_files import save_alike

    if obstacle := save_alike(path, text):
        warn(f"{shown_path(path)} was not fixed, because {obstacle}.")
    return not obstacle
