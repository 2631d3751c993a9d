"""From a project to the changes that would bring its docs up to date."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from graphlib import TopologicalSorter
from pathlib import Path

from t2sql.catalog.build import build_catalog
from t2sql.catalog.exposures import GENERATED_EXPOSURES_FILE
from t2sql.catalog.load import with_glossary
from t2sql.catalog.meta import as_list
from t2sql.catalog.types import Catalog, Model
from t2sql.check.bind.scope import Name
from t2sql.check.model_prover import ModelProver
from t2sql.docs import blocks, exposures
from t2sql.docs.blocks import REFERENCE, block_name, declared_name
from t2sql.docs.candidates import propose_tests
from t2sql.docs.columns import ColumnTexts
from t2sql.docs.notes import Notes
from t2sql.docs.properties import Properties, Wanted, WantedColumn
from t2sql.docs.proposals import Proposal
from t2sql.editing.changes import FileChange, read_saved
from t2sql.editing.yaml_text import BOM, Uneditable
from t2sql.errors import SetupError, Stop
from t2sql.files import digest
from t2sql.project.inputs import variables_read
from t2sql.text import first_few
from t2sql.workspace import Workspace

BLOCKS_FILE, NEW_PROPERTIES_FILE = "_t2sql_docs.md", "_schema.yml"
TESTS_FOLDER = "t2sql"


class Enrichment:
    """What it writes follows from the project's files alone, never from the data or from dbt's last run."""

    def __init__(self, workspace: Workspace) -> None:
        self._live, self._project = workspace, workspace.project
        self._parts = replace(workspace)
        self._parts.catalog = with_glossary(_catalog_of_files(workspace), workspace.project)
        self._questions = self._parts.verified.entries
        models = self._folder("model-paths", "models")
        self._blocks_path = self._folder("docs-paths", models) / BLOCKS_FILE
        self._exposures_path = models / GENERATED_EXPOSURES_FILE
        self._packages = self._folder("packages-install-path", "dbt_packages").resolve()
        self.warnings: list[str] = []
        own = (self._parts.catalog.models[model.name] for versions in self._families for model in versions)
        if unread := [model.name for model in own if model.kind == "model" and model.sql is None]:
            names = first_few(unread, 5)
            self.warnings.append(f"Only the YAML is used for {names}: dbt gave no SQL without a warehouse.")

    def propose_tests(self, most: int) -> list[Proposal]:
        notes = Notes(self._parts, self._questions)

        def uses(model: str) -> int:
            return len(notes.metrics[model]) + len(notes.questions[model])

        try:
            built = self._live.with_warehouse_columns()
        except (Stop, SetupError) as error:
            self.warnings.append(f"No tests are proposed, because the warehouse cannot be probed: {error}")
            return []
        proposals, warnings = propose_tests(built, ModelProver(self._live.catalog), notes.keys, uses, most)
        self.warnings += warnings
        return proposals

    def test_changes(self, proposals: list[Proposal]) -> list[FileChange]:
        """They add the tests, and no text."""
        by_model, files = defaultdict(list), []
        for each in proposals:
            path = self._folder("test-paths", "tests") / TESTS_FOLDER / each.file_name
            if each.fits_a_column:
                by_model[each.model.name].append(each)
            elif (text := each.singular_test(self._parts.catalog.dialect)) and not path.exists():
                files.append(FileChange(path, None, text))
            else:
                self.warnings.append(f"Left for you to add: {each.label}.")
        edits, _ = self._edits((it[0].model, partial(self._wanted_tests, it)) for it in by_model.values())
        return [change for change in (*edits, *files) if change.before != change.after]

    def ask_llm(self) -> None:
        """Upstream first, so that a copied column costs no second request. Raises Stop."""
        models = {model.name: model for versions in self._families for model in versions}
        self._parts.llm.start_batch()
        parents = {name: model.parents for name, model in self._parts.catalog.models.items()}
        for name in TopologicalSorter(parents).static_order():
            if name in models:
                self._columns.ask_llm(models[name])

    def changes(self) -> list[FileChange]:
        """The blocks come first, so that dbt can parse the project at any point of the writing."""
        notes = Notes(self._parts, self._questions)
        edits, texts = self._edits((it[0], partial(self._wanted, it, notes)) for it in self._families)
        # A block that is still referred to must exist, even if its model is now disabled or hidden.
        edited = {change.path: change.after or "" for change in edits}
        referred = {name for text in self._yaml_texts(edited) for name in REFERENCE.findall(text)}
        texts = {name: texts.get(name, "") for name in referred}
        restricted = any(
            b"restrict-access" in file.read_bytes() for file in self._packages.glob("*/dbt_project.yml")
        )
        listed = exposures.exposures_file(self._questions, self._parts.catalog, restricted)
        changes = [
            _generated(self._blocks_path, blocks.HEADER, blocks.blocks_file(texts) if texts else None),
            *edits,
            _generated(self._exposures_path, exposures.HEADER, listed),
        ]
        return [change for change in changes if change.before != change.after]

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._project.root)).as_posix()

    def yaml_of(self, test: Proposal) -> object:
        """As an item of `data_tests`."""
        arguments = test.arguments(self._parts.catalog.dialect)
        if not arguments:
            return test.test
        return {test.test: {"arguments": arguments} if self._nests_arguments else arguments}

    def _edits(
        self, entries: Iterable[tuple[Model, Callable[[], Wanted]]]
    ) -> tuple[list[FileChange], dict[str, str]]:
        """Of the properties files, with the texts of the blocks that they refer to.

        Each entry is made when its file's turn comes: together they would hold every column of the project.
        """
        by_file = defaultdict(list)
        for model, entry in entries:
            by_file[self._properties_path(model).resolve()].append(entry)
        texts: dict[str, str] = {}
        edits = []
        for path, wanted in sorted(by_file.items()):
            if path.is_relative_to(self._packages):
                continue
            before = read_saved(path)
            try:
                file = Properties(before or "")
                edits.append(FileChange(path, before, file.enriched([make() for make in wanted])))
            except Uneditable as reason:
                self.warnings.append(f"Left {self.name_of(path)} as it is: {reason}.")
                continue
            texts |= file.blocks
            self.warnings += [f"{self.name_of(path)}: left {each}." for each in file.skipped]
        return edits, texts

    def _wanted(self, versions: list[Model], notes: Notes) -> Wanted:
        first = versions[0]
        names = [self._columns.names(model) for model in versions]

        def text(column: str) -> str | None:
            """Versions share a column's entry, so they must agree."""
            having = (model for model, own in zip(versions, names, strict=True) if column in own)
            found = {self._columns.text(model, column) for model in having}
            return found.pop() if len(found) == 1 else None

        def wanted(key: str, name: Name) -> WantedColumn:
            in_every_version = all(key in own for own in names)
            block = block_name(first, key)
            return WantedColumn(name.text, name.quoted, block, partial(text, key), in_every_version)

        columns = {key: wanted(key, name) for own in names for key, name in own.items()}
        return _entry(first, notes.of(versions), columns)

    def _wanted_tests(self, tests: list[Proposal]) -> Wanted:
        columns: dict[str, WantedColumn] = {}
        for test in tests:
            column = test.model.columns[test.columns[0]]
            blank = WantedColumn(column.name, column.quoted, "", lambda: None, in_every_version=True)
            columns.setdefault(test.columns[0], blank).tests.append(self.yaml_of(test))
        return _entry(tests[0].model, None, columns)

    def _properties_path(self, model: Model) -> Path:
        """For a model with no entry: where a model beside it has its own, else a new file."""
        own = self._project.root / model.path
        if model.properties_path:
            return self._project.root / model.properties_path
        if own.suffix in (".yml", ".yaml"):
            return own
        return self._neighbours.get(own.parent) or own.with_name(NEW_PROPERTIES_FILE)

    def _yaml_texts(self, edited: dict[Path, str]) -> Iterator[str]:
        yield from edited.values()
        for file in self._live.state.inputs.files:
            path = Path(file)
            if (
                path.suffix in (".yml", ".yaml")
                and path.resolve() not in edited
                and self._packages not in path.parents
            ):
                yield path.read_text("utf-8", "replace")

    def _folder(self, setting: str, default: str | Path) -> Path:
        return self._project.root / str(as_list(self._project.config.get(setting) or default)[0])

    @cached_property
    def _families(self) -> list[list[Model]]:
        """The project's own models that the role may see, each with its other versions."""
        families = defaultdict(list)
        for model in sorted(self._parts.access.visible.models.values(), key=lambda model: model.unique_id):
            if model.kind != "source" and not model.installed:
                families[block_name(model)].append(model)
        return list(families.values())

    @cached_property
    def _neighbours(self) -> dict[Path, Path]:
        """By folder, the file that describes most of the models there, if it is not one model's own."""
        counts = Counter(
            self._project.root / model.properties_path
            for model, *_ in self._families
            if model.properties_path and Path(model.properties_path).stem.strip("_") != declared_name(model)
        )
        return {path.parent: path for path, _ in reversed(counts.most_common())}

    @cached_property
    def _columns(self) -> ColumnTexts:
        return ColumnTexts(self._parts, blocks.read_blocks(read_saved(self._blocks_path) or ""))

    @cached_property
    def _nests_arguments(self) -> bool:
        """dbt 1.10.5 takes a test's arguments under `arguments` if a flag says so, and 1.10.8 by default."""
        version = self._live.catalog.dbt_version or (1, 10, 8)
        flag = (self._project.config.get("flags") or {}).get("require_generic_test_arguments_property")
        if flag is not None:
            return bool(flag) and version >= (1, 10, 5)
        flat = re.compile(r"""(relationships|accepted_values)\W+(to|field|values)\b""")
        return version >= (1, 10, 8) and not any(map(flat.search, self._yaml_texts({})))


def _entry(model: Model, notes: str | None, columns: dict[str, WantedColumn]) -> Wanted:
    described = model.properties_path is not None
    return Wanted(f"{model.kind}s", declared_name(model), described, block_name(model), notes, columns)


def _catalog_of_files(workspace: Workspace) -> Catalog:
    project, inputs = workspace.project, workspace.state.inputs
    cache, key = project.cache.within("docs"), digest(inputs.stamp, variables_read(project, inputs))

    def build() -> Catalog:
        catalog = build_catalog(project, inputs, workspace.progress, files_only=True)
        return replace(catalog, fingerprint=key, cache=cache)

    return cache.get("catalog", key, build)


def _generated(path: Path, header: str, text: str | None) -> FileChange:
    """It keeps the BOM and the line ends that a checkout or an editor gave it."""
    before = read_saved(path)
    if before and before.strip() and header.partition(",")[0] not in before:
        raise SetupError(f"{path} was not written by t2sql, which needs that name. Rename the file.")
    if before and text:
        text = BOM * before.startswith(BOM) + text.replace("\n", "\r\n" if "\r\n" in before else "\n")
    return FileChange(path, before, text)
