"""The `llm` section of t2sql.yml."""

from dataclasses import dataclass

from t2sql.settings.section import Section


@dataclass(frozen=True)
class LlmSettings(Section):
    instructions: str = ""
    max_repairs: int = 3
    cache: bool = True
    schema_linking: bool = True
