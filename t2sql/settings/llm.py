"""The `llm` section of t2sql.yml."""

from dataclasses import dataclass

from t2sql.settings.section import Section


@dataclass(frozen=True)
class LlmSettings(Section):
    """There is no setting for the API key: litellm reads it from the provider's own variable."""

    api_base: str | None = None
    instructions: str = ""
    json_mode: bool = False
    temperature: float | None = None  # None: the provider's default, which some models insist on
    cache: bool = True

    schema_linking: bool = True  # False: the whole permitted schema, whatever its size
    schema_tokens: int = 20_000
    send_values: bool = True
    max_looks: int = 2
    max_repairs: int = 3

    max_output_tokens: int = 4_000
    timeout_seconds: float = 120
    retries: int = 2
    concurrency: int = 4
    requests_per_minute: float | None = None

    max_question_tokens: int = 200_000
    max_question_usd: float = 2
    max_batch_tokens: int = 10_000_000
    max_batch_usd: float = 20
    # For a model that litellm has no price for.
    usd_per_million_input_tokens: float | None = None
    usd_per_million_output_tokens: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, bool) or not isinstance(value, int | float):
                continue
            may_be_zero = name in ("temperature", "max_looks", "max_repairs", "retries") or "usd" in name
            if not (value > 0 or (value == 0 and may_be_zero)):
                raise ValueError(f"{name} should be {'0 or more' if may_be_zero else 'more than 0'}")
        if (self.usd_per_million_input_tokens is None) != (self.usd_per_million_output_tokens is None):
            raise ValueError("give both usd_per_million_input_tokens and usd_per_million_output_tokens")
