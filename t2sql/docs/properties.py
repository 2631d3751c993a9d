"""One properties file: the entries of its models, and what is added to them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from t2sql.docs.blocks import REFERENCE, call_to
from t2sql.editing.yaml_text import Node, Uneditable, YamlText


@dataclass
class WantedColumn:
    name: str
    quoted: bool
    block: str
    text: Callable[[], str | None]  # It may cost a look at the lineage, so it is called only for a blank.
    in_every_version: bool
    tests: list[object] = field(default_factory=list)


@dataclass
class Wanted:
    """For a model, with all its versions."""

    section: str  # models, seeds or snapshots
    name: str
    described: bool  # dbt found an entry for it
    block: str
    notes: str | None  # None leaves its description alone
    columns: Mapping[str, WantedColumn]


class Properties:
    """`blocks` and `skipped` fill as it is edited."""

    def __init__(self, text: str) -> None:
        self._yaml = YamlText(text, first_line="version: 2")
        self._tests_key = "tests" if " tests:" in text and "data_tests" not in text else "data_tests"
        self.blocks: dict[str, str] = {}
        self.skipped: list[str] = []

    def enriched(self, models: Iterable[Wanted]) -> str:
        root = self._yaml.root
        entries = {
            (section, entry.text_of("name")): entry
            for section in ("models", "seeds", "snapshots")
            for entry in root.items(section)
        }
        new: dict[str, list[object]] = {}
        for model in models:
            if entry := entries.get((model.section, model.name)):
                self._edit(entry, model)
            elif model.described:
                self.skipped.append(f"{model.name}: no entry has that name as plain text")
            else:
                given = {
                    "name": model.name,
                    "description": model.notes and self._call(model.block, model.notes),
                    "columns": self._new_columns(model.columns.values()),
                }
                new.setdefault(model.section, []).append({k: v for k, v in given.items() if v})
        for section, added in new.items():
            self._try(f"new {section}", self._yaml.add, root, section, added)
        return self._yaml.edited()

    def _edit(self, entry: Node, model: Wanted) -> None:
        if model.notes is not None:
            self._try(f"the description of {model.name}", self._describe, entry, model.block, model.notes)
        versions = entry.items("versions")
        for version in (version for version in versions if version.text_of("description")):
            # dbt renders this one before it knows any docs block.
            self.skipped.append(f"version {version.text_of('v')} of {model.name}: it has its own description")
        unlisted = dict(model.columns)
        listed = [column for owner in (entry, *versions) for column in owner.items("columns")]
        for node in listed:
            name = node.text_of("name").strip('"`[]').lower()
            if column := model.columns.get(name):
                unlisted.pop(name, None)
                self._try(f"{model.name}.{name}", self._edit_column, node, column)
        # A second entry for a column would replace the first, labels and all.
        has_computed_name = any("{" in node.text_of("name") for node in listed)
        if not has_computed_name and (new := self._new_columns(unlisted.values())):
            self._try(f"the columns of {model.name}", self._yaml.add, entry, "columns", new)

    def _edit_column(self, node: Node, column: WantedColumn) -> None:
        description = node.text_of("description").strip()
        if (not description or REFERENCE.search(description)) and (text := column.text()):
            self._describe(node, column.block, text)
        if column.tests:
            key = next((key for key in ("data_tests", "tests") if node.get(key)), self._tests_key)
            self._yaml.add(node, key, column.tests)

    def _new_columns(self, columns: Iterable[WantedColumn]) -> list[object]:
        entries: list[object] = []
        for column in (column for column in columns if column.in_every_version):
            text = column.text()
            given = {"description": text and self._call(column.block, text), self._tests_key: column.tests}
            if any(given.values()):
                entry = {"name": column.name, "quote": column.quoted, **given}
                entries.append({key: value for key, value in entry.items() if value})
        return entries

    def _describe(self, entry: Node, block: str, text: str) -> None:
        description, node = entry.text_of("description"), entry.get("description")
        call, named = self._call(block, text), REFERENCE.findall(description)
        if node is None or not description.strip():
            self._yaml.add(entry, "description", call)
        elif not named:
            self._yaml.append_jinja(node, call)
        elif block not in named:  # The entry was renamed or copied.
            self._yaml.substitute(node, REFERENCE, block)

    def _call(self, block: str, text: str) -> str:
        self.blocks[block] = text
        return call_to(block)

    def _try(self, subject: str, edit: Callable[..., None], *arguments: object) -> None:
        try:
            edit(*arguments)
        except Uneditable as reason:
            self.skipped.append(f"{subject}: {reason}")
