"""One request through litellm. Importing this module takes seconds, so do it only to make a call."""

import logging
import os
import re
import warnings
from dataclasses import dataclass
from typing import Any

from t2sql.llm.budget import estimate_tokens
from t2sql.settings.llm import LlmSettings

# litellm reads these as it is imported. Without them it fetches files from GitHub and loads any .env file.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

import litellm
import openai

litellm.disable_hf_tokenizer_download = True
litellm.suppress_debug_info = True  # It prints to stdout, which belongs to the answers.
logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # Its logs quote providers' errors, keys and all.
warnings.filterwarnings("ignore", category=UserWarning, module="pydantic")  # about litellm's own types

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
_SECRET_TEXT = re.compile(
    r"\bsk-[\w*.-]{4,}|(?<=Bearer )\S+|(?<=key=)[^\s&'\"]+|(?<=token=)[^\s&'\"]+|(?<=://)[^/\s@]+(?=@)"
)
_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|credit|balance)|credit balance"
    r"|exceeded your current quota(?!.*(retry|per.?minute))",
    re.IGNORECASE | re.DOTALL,
)
_LONGEST_WAIT = 60
_SMALLEST_CONTEXT = 16_384


@dataclass(frozen=True)
class Completion:
    text: str
    finish_reason: str
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


class ProviderError(Exception):
    """Its message is fit to show: it holds no key."""

    def __init__(
        self, message: str, *, transient: bool = False, rejected: bool = False, wait: float = 0
    ) -> None:
        super().__init__(message)
        self.transient = transient  # the same request may work a moment later
        self.rejected = rejected  # the provider found fault with the request
        self.wait = wait  # the seconds that it asked us to wait


def request(model: str, messages: list[dict[str, str]], settings: LlmSettings, json_mode: bool) -> Completion:
    options: dict[str, Any] = {"response_format": {"type": "json_object"}} if json_mode else {}
    route = re.sub("^ollama/", "ollama_chat/", model)  # litellm's other route calls a cut-off reply whole.
    if route.startswith("ollama_chat/"):
        options["num_ctx"] = _context_for(messages, settings)
    if _needs_cache_point(model):
        options["cache_control_injection_points"] = [{"location": "message", "role": "system"}]
    own_server = settings.api_base or os.environ.get("OPENAI_API_BASE") or os.environ.get("OPENAI_BASE_URL")
    if own_server and model.startswith("openai/") and not os.environ.get("OPENAI_API_KEY"):
        options["api_key"] = "unused"  # A local server needs no key, but the client insists on one.
    try:
        response = litellm.completion(
            model=route,
            messages=[dict(message) for message in messages],
            api_base=settings.api_base,
            temperature=settings.temperature,
            max_tokens=settings.max_output_tokens,
            timeout=settings.timeout_seconds,
            max_retries=0,  # Its own retries would escape the budget and multiply the time limit.
            drop_params=True,
            **options,
        )
    except openai.OpenAIError as error:  # litellm.APIError is the base of none of litellm's errors.
        raise _explained(error, model, settings) from None
    except ImportError as error:
        raise ProviderError(f"{model} needs a package that is not installed: {error}.") from None
    choice = response.choices[0] if response.choices else None
    usage = getattr(response, "usage", None)
    read, written = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
    # The response's own figure allows for the provider's discount on a cached prefix.
    own_prices = settings.usd_per_million_input_tokens is not None
    billed = None if own_prices else response._hidden_params.get("response_cost")
    return Completion(
        _without_own_keys(choice.message.content or "") if choice else "",
        choice.finish_reason if choice else "stop",
        read,
        written,
        billed or price(model, settings, read, written),
    )


def price(model: str, settings: LlmSettings, input_tokens: int, output_tokens: int) -> float | None:
    """In US dollars. None if neither the settings nor litellm's bundled list has the model's price."""
    if settings.usd_per_million_input_tokens is not None:
        output = output_tokens * (settings.usd_per_million_output_tokens or 0)
        return (input_tokens * settings.usd_per_million_input_tokens + output) / 1e6
    listed = litellm.model_cost.get(model) or litellm.model_cost.get(model.partition("/")[2]) or {}
    if "input_cost_per_token" not in listed:
        return None
    output = output_tokens * listed.get("output_cost_per_token", 0)
    return float(input_tokens * listed["input_cost_per_token"] + output)


def _context_for(messages: list[dict[str, str]], settings: LlmSettings) -> int:
    """Ollama silently drops what does not fit. It reloads the model for each new size, so sizes are few."""
    needed = sum(estimate_tokens(message["content"]) for message in messages) + settings.max_output_tokens
    return max(_SMALLEST_CONTEXT, 1 << needed.bit_length())


def _needs_cache_point(model: str) -> bool:
    """Claude caches a repeated prefix only when asked, and other models unasked."""
    if model.startswith(("anthropic/", "claude")):
        return True
    is_resold = model.startswith(("bedrock/", "vertex_ai/", "openrouter/")) and "claude" in model
    return is_resold and litellm.utils.supports_prompt_caching(model)  # Older ones reject it on Bedrock.


def _explained(error: Exception, model: str, settings: LlmSettings) -> ProviderError:
    said = _SECRET_TEXT.sub("[key]", _without_own_keys(str(error))).partition("Traceback")[0]
    detail = " ".join(re.sub(r"litellm\.\w+: |\w+Error: ", "", said).split())[:300].rstrip(".")
    status = getattr(error, "status_code", None)
    if status == 402 or _NO_CREDIT.search(f"{said} {getattr(error, 'code', '')}"):
        return ProviderError(
            f"The account for {model} is out of credit ({detail}). Check its plan and billing."
        )
    if status == 403 or isinstance(error, openai.PermissionDeniedError):
        advice = "Ask the provider's administrator for access to it, or choose another model."
        return ProviderError(f"The account may not use {model} ({detail}). {advice}")
    if isinstance(error, openai.AuthenticationError) or "_API_KEY" in said:
        advice = "Set its provider's variable, such as OPENAI_API_KEY."
        # No detail here: providers quote parts of a key.
        return ProviderError(f"The API key for {model} is missing or was rejected. {advice}")
    match error:
        case litellm.exceptions.ContextWindowExceededError():
            return ProviderError(f"The prompt is too long for {model}. Lower llm.schema_tokens.")
        case openai.RateLimitError():
            advice = "Try again later, or lower llm.concurrency or llm.requests_per_minute."
            message = f"The provider's rate limit for {model} was reached ({detail}). {advice}"
            return ProviderError(message, transient=True, wait=_asked_wait(error))
        case openai.APITimeoutError():
            limit = f"{settings.timeout_seconds:g} s (llm.timeout_seconds)"
            return ProviderError(f"{model} timed out: no reply within {limit}.", transient=True)
        case openai.NotFoundError():
            return ProviderError(
                f"The provider has no model {model} ({detail}). Check --model and llm.api_base."
            )
        case openai.BadRequestError() | openai.UnprocessableEntityError():
            advice = "Check the model's name, which has the form provider/model."
            return ProviderError(f"The request to {model} was rejected ({detail}). {advice}", rejected=True)
    # A refused connection arrives as an internal server error, so the two cannot be told apart.
    advice = "Check that its server is up, and llm.api_base if you set it."
    return ProviderError(f"{model} could not be reached, or failed ({detail}). {advice}", transient=True)


def _asked_wait(error: Exception) -> float:
    asked = str((getattr(error, "litellm_response_headers", None) or {}).get("retry-after", ""))
    return min(int(asked), _LONGEST_WAIT) if asked.isdecimal() else 0


def _without_own_keys(text: str) -> str:
    for name, value in os.environ.items():
        # A short or wordlike value is a placeholder, and may well be a word of the query.
        if _SECRET_NAME.search(name) and len(value) >= 12 and not value.isalpha():
            text = text.replace(value, "[key]")
    return text
