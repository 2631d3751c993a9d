"""The files and variables that dbt reads when it parses a project."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from t2sql.files import digest, read_text
from t2sql.project.locate import PROJECT_FILE, Project, file_stamp

_FOLDERS = {
    "model-paths": "models",
    "seed-paths": "seeds",
    "snapshot-paths": "snapshots",
    "macro-paths": "macros",
    "test-paths": "tests",
    "analysis-paths": "analyses",
    "function-paths": "functions",
    "docs-paths": "models",  # By default, docs blocks are in the folders above.
}
_TOP_FILES = (PROJECT_FILE, "packages.yml", "dependencies.yml", "vars.yml", ".dbtignore")
_SUFFIXES = (".sql", ".yml", ".yaml", ".md", ".py", ".csv", ".jinja", ".j2")
_ENV_VAR = re.compile(rb"""env_var\(\s*['"](\w+)['"]""")
_PLACE_IN_PROFILE = re.compile(
    rb"\b(?:target|type|path|schema|dataset|database|dbname|project|catalog)\W?:.*"
)


@dataclass(frozen=True)
class Inputs:
    files: tuple[str, ...]
    newest: int  # modification time, in ns, of any file or of a folder that lost one
    stamp: str


def scan_inputs(project: Project) -> Inputs:
    stamps = {str(path): file_stamp(path) for path in (project.root / name for name in _TOP_FILES)}
    newest = max(stamp[0] for stamp in stamps.values() if stamp)
    ignored = _ignored_names(project)
    for folder, suffixes in _folders(project):
        newest = max(newest, folder.stat().st_mtime_ns)
        for entry in _walk(str(folder), suffixes, set()):
            if any(fnmatchcase(entry.name, pattern) for pattern in ignored):
                continue
            status = entry.stat()
            newest = max(newest, status.st_mtime_ns)
            if entry.is_file():
                stamps[entry.path] = status.st_mtime_ns, status.st_size
    files = tuple(path for path, stamp in stamps.items() if stamp)
    return Inputs(files, newest, digest(sorted(stamps.items()), file_stamp(project.profiles_file)))


def variables_read(project: Project, inputs: Inputs) -> dict[str, str | None]:
    """The environment variables that can change a model's SQL or its place. Credentials cannot."""

    def names() -> list[str]:
        texts = [
            Path(file).read_bytes() for file in inputs.files if not file.endswith((".csv", ".md", ".json"))
        ]
        texts += _PLACE_IN_PROFILE.findall(_profile_bytes(project))
        return sorted({name.decode() for text in texts for name in _ENV_VAR.findall(text)})

    found = project.cache.get("variables", inputs.stamp, names)
    found = [*found, *(name for name in ("DBT_PROFILE", "DBT_ENGINE_PROFILE") if name in os.environ)]
    return {name: os.environ.get(name) for name in found if not name.startswith("DBT_ENV_SECRET")}


def settings_read_variables(project: Project) -> bool:
    """Whether dbt_project.yml, vars.yml or the profile's choice of place reads an environment variable."""
    files = (project.root / name for name in (PROJECT_FILE, "vars.yml"))
    texts = [file.read_bytes() for file in files if file.is_file()]
    return any(map(_ENV_VAR.search, (*texts, *_PLACE_IN_PROFILE.findall(_profile_bytes(project)))))


def uses_newer_semantic_spec(inputs: Inputs) -> bool:
    """From dbt 1.12, a semantic model can be declared on its model, or in an OSI file."""
    has_osi = any(file.lower().endswith(".json") for file in inputs.files)
    return has_osi or _in_yaml(inputs, b"semantic_model:", indented=True)


def uses_older_semantic_spec(inputs: Inputs) -> bool:
    return _in_yaml(inputs, b"semantic_models:", indented=False)


def _in_yaml(inputs: Inputs, key: bytes, *, indented: bool) -> bool:
    pattern = (rb"(?m)^ +" if indented else rb"(?m)^(?:\xef\xbb\xbf)?") + key
    texts = (Path(file).read_bytes() for file in inputs.files if file.endswith((".yml", ".yaml")))
    return any(key in text and re.search(pattern, text) for text in texts)


def unset_credentials(project: Project) -> list[str]:
    """Variables that the profile requires for logging in, and that parsing can do without."""
    text = _PLACE_IN_PROFILE.sub(b"", _profile_bytes(project))
    required = re.findall(_ENV_VAR.pattern + rb"\s*\)", text)
    return [name for name in map(bytes.decode, required) if name not in os.environ]


def _profile_bytes(project: Project) -> bytes:
    return project.profiles_file.read_bytes() if project.profiles_file.is_file() else b""


def _ignored_names(project: Project) -> list[str]:
    """Only the plain patterns of .dbtignore. Missing one costs no more than a needless parse."""
    path = project.root / ".dbtignore"
    lines = [line.strip() for line in read_text(path).splitlines()] if path.is_file() else []
    if any(line.startswith("!") for line in lines):
        return []
    return [line for line in lines if line and not line.startswith("#")]


def _folders(project: Project) -> list[tuple[Path, tuple[str, ...]]]:
    """Each with the endings of the files that dbt reads in it."""

    def named(key: str, default: str | list[str]) -> list[Path]:
        given = project.config.get(key) or default
        return [project.root / str(name) for name in (given if isinstance(given, list) else [given])]

    code = [
        project.packages_path,
        *(folder for key, default in _FOLDERS.items() for folder in named(key, default)),
    ]
    folders: list[tuple[Path, tuple[str, ...]]] = [(folder, _SUFFIXES) for folder in dict.fromkeys(code)]
    folders += [(folder, (".json",)) for folder in named("osi-paths", ["osi", "OSI"])]
    return [(folder, suffixes) for folder, suffixes in folders if folder.is_dir()]


def _walk(folder: str, suffixes: tuple[str, ...], linked: set[str]) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__pycache__":
                continue
            if not entry.is_dir():
                if entry.name.lower().endswith(suffixes) and entry.is_file():
                    yield entry
            elif not _is_beside_the_code(entry) and not _seen_before(entry, linked):
                yield entry
                yield from _walk(entry.path, suffixes, linked)


def _is_beside_the_code(folder: os.DirEntry[str]) -> bool:
    """A package has its own `target` and test project, and may link to its own packages."""
    unread = folder.name in ("target", "logs", "dbt_packages", "integration_tests")
    return unread and Path(folder.path).with_name(PROJECT_FILE).exists()


def _seen_before(folder: os.DirEntry[str], linked: set[str]) -> bool:
    if not folder.is_symlink():
        return False
    real = os.path.realpath(folder.path)
    seen = real in linked
    linked.add(real)
    return seen
