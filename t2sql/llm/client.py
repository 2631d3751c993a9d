"""Getting a reply: from the cache, or else from the model, with retries and within the budgets."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from t2sql.answer import Usage
from t2sql.cancellation import stop_if_cancelled
from t2sql.errors import Stop
from t2sql.files import cache_dir, digest, write_atomically
from t2sql.llm.budget import Budget, Spend, estimate_tokens
from t2sql.settings.llm import LlmSettings

Messages = list[dict[str, str]]

FIRST_WAIT_SECONDS = 0.5


class Client:
    def __init__(self, model: str, settings: LlmSettings) -> None:
        self.model = model
        self.budget = Budget(settings)
        self._settings = settings
        self._json_mode_works = True

    def reply(self, messages: Messages, usage: Usage, *, json: bool) -> str:
        """Adds every request to `usage`, whether or not it ends well. Raises Stop."""
        json = json and self._settings.json_mode
        path = self._cache_path(messages, json)
        if self._settings.cache:
            with suppress(OSError, UnicodeError):
                if text := path.read_bytes().decode():
                    return text
        text = self._from_model(messages, usage, json).encode(errors="replace").decode()
        # With the cache off nothing new is kept, but a stale reply is not left to come back either.
        if self._settings.cache or path.exists():
            with suppress(OSError):
                write_atomically(path, text.encode())
        return text

    def _cache_path(self, messages: Messages, json: bool) -> Path:
        # A local server answers with whatever model it has loaded, under any name.
        key = digest(self.model, self._settings.api_base, self._settings.temperature, json, messages)
        return cache_dir() / "replies" / key

    def _from_model(self, messages: Messages, usage: Usage, json: bool) -> str:
        from t2sql.llm.provider import ProviderError

        retries = 0
        while True:
            stop_if_cancelled()
            json_mode = json and self._json_mode_works
            try:
                return self._request(messages, usage, json_mode)
            except ProviderError as error:
                if json_mode and error.rejected:
                    self._json_mode_works = False
                    continue
                if not error.transient or retries == self._settings.retries:
                    raise Stop("error", "llm", str(error)) from None
                stop_if_cancelled(wait=error.wait or FIRST_WAIT_SECONDS * 2**retries)
                retries += 1

    def _request(self, messages: Messages, usage: Usage, json_mode: bool) -> str:
        from t2sql.llm import provider

        settings = self._settings
        price = partial(provider.price, self.model, settings)
        sent = sum(estimate_tokens(message["content"]) for message in messages)
        worst = Spend(sent + settings.max_output_tokens, price(sent, settings.max_output_tokens) or 0)
        with self.budget.call(worst, usage):
            usage.llm_calls += 1
            done = provider.request(self.model, messages, settings, json_mode)
            if not done.input_tokens:  # A server that reports no usage must not escape the budgets.
                written = estimate_tokens(done.text)
                done = replace(done, input_tokens=sent, output_tokens=written, cost_usd=price(sent, written))
            usage.input_tokens += done.input_tokens
            usage.output_tokens += done.output_tokens
            usage.cost_usd = None if done.cost_usd is None else (usage.cost_usd or 0) + done.cost_usd
        if done.finish_reason == "length":
            # Half a query may still parse, without its filter.
            limit = f"{settings.max_output_tokens:,} tokens"
            raise provider.ProviderError(f"The reply was cut off at {limit}. Raise llm.max_output_tokens.")
        if done.finish_reason == "content_filter":
            raise provider.ProviderError(
                "The provider's content filter stopped the reply. Reword the question."
            )
        if not done.text.strip():
            raise provider.ProviderError(f"{self.model} sent an empty reply. Try again.", transient=True)
        return done.text
