"""One streamed chat completion, with each server's failures put into words."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from workbench.errors import ServiceError
from workbench.models.endpoint import Endpoint, find_key, offline
from workbench.models.prices import dollars_for
from workbench.models.replies import without_reasoning

if TYPE_CHECKING:
    import openai

Message = dict[str, str]

_MAX_REPLY_TOKENS = 16_000
_CHARACTERS_A_TOKEN = 4
_OVERFLOW_WORDS = ("context length", "context_length", "context size", "context window", "too long", "number of tokens")
# Options that some servers refuse, with the words of a refusal.
_OPTIONAL = {
    "max_tokens": ("max_tokens",),
    "max_completion_tokens": ("max_completion_tokens",),
    "temperature": ("temperature",),
    "stream_options": ("stream_options", "include_usage"),
    "response_format": ("response_format", "json_schema", "schema"),
}


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    tokens: int
    cut_off: bool
    dollars: float = 0.0


class Chat:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.model = endpoint.model
        self._client: openai.AsyncOpenAI | None = None
        self._key = ""
        self._refused: set[str] = set()

    async def complete(
        self,
        messages: Sequence[Message],
        *,
        schema: dict[str, Any] | None = None,
        on_text: Callable[[str], None] | None = None,
        temperature: float = 0.0,
        max_tokens: int = _MAX_REPLY_TOKENS,
    ) -> Reply:
        """`on_text` gets the reply so far."""
        client = self._client or await asyncio.to_thread(self._connect)
        import httpx2
        import openai

        while True:
            limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
            options = {limit: max_tokens, "temperature": temperature, "stream_options": {"include_usage": True}}
            if schema:
                options["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
            options = {name: value for name, value in options.items() if name not in self._refused}
            try:
                return await self._stream(client, messages, options, on_text)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                said = str(error).lower()
                refused = next((name for name in options if any(word in said for word in _OPTIONAL[name])), None)
                if refused is None:
                    raise self._explain(error) from None
                self._refused.add(refused)
            except (openai.OpenAIError, httpx2.HTTPError, ValueError) as error:
                raise self._explain(error) from None

    def _connect(self) -> "openai.AsyncOpenAI":
        address = self.endpoint.address
        try:
            parts = urlsplit(self.endpoint.url)
            usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise _total(f"The endpoint '{address}' is not a web address. Give one like http://localhost:8080/v1.")
        if offline() and not self.endpoint.is_local:
            raise _total(f"WORKBENCH_OFFLINE is set, so {address} was not contacted. Unset it, or use a local model.")
        self._key = find_key(self.endpoint.url) if self.endpoint.key is None else self.endpoint.key
        if not (self._key.isascii() and self._key.isprintable()):
            raise _total("The key has characters that no key can have. Paste it again in Settings or OPENAI_API_KEY.")
        import openai

        self._client = openai.AsyncOpenAI(
            base_url=self.endpoint.url,
            api_key=self._key or "none",
            # A small model on a CPU can read for minutes before it writes.
            timeout=openai.Timeout(600, connect=10),
            http_client=openai.DefaultAsyncHttpxClient(trust_env=not self.endpoint.is_local),
        )
        return self._client

    async def _stream(
        self,
        client: "openai.AsyncOpenAI",
        messages: Any,
        options: dict[str, Any],
        on_text: Callable[[str], None] | None,
    ) -> Reply:
        text, usage, cut_off, chunks = "", None, False, 0
        stream = await client.chat.completions.create(model=self.model, messages=messages, stream=True, **options)
        async with stream:
            async for chunk in stream:
                chunks += 1
                usage = chunk.usage or usage
                for choice in (chunk.choices or [])[:1]:
                    cut_off = cut_off or choice.finish_reason == "length"
                    if choice.delta and choice.delta.content:
                        text += choice.delta.content
                        if on_text:
                            on_text(without_reasoning(text))
                if chunks % 32 == 0 and _is_looping(text):
                    cut_off = True
                    break
        if not chunks:
            raise _total(
                f"{self.endpoint.address} answered, but not as a chat server does. "
                "Check the endpoint in Settings or OPENAI_BASE_URL; it usually ends in /v1."
            )
        read = (usage and usage.prompt_tokens) or sum(len(one["content"]) for one in messages) // _CHARACTERS_A_TOKEN
        tokens = (usage and usage.total_tokens) or read + len(text) // _CHARACTERS_A_TOKEN
        dollars = getattr(usage, "cost", None)  # OpenRouter says.
        if not isinstance(dollars, int | float):
            priced = self.endpoint.url, self.model, read, max(0, tokens - read)
            dollars = 0 if self.endpoint.is_local else await asyncio.to_thread(dollars_for, *priced)
        return Reply(without_reasoning(text).encode("utf-8", "replace").decode(), tokens, cut_off, dollars)

    def _explain(self, error: Exception) -> ServiceError:
        import openai

        address, status = self.endpoint.address, getattr(error, "status_code", None)
        body = getattr(error, "body", None)
        said = str(body.get("message") or body if isinstance(body, dict) else error)
        said = " ".join((said.replace(self._key, "[key]") if len(self._key) > 3 else said).split())[:300].rstrip(".")
        if status in (401, 403):
            # The server's own words are left out: some repeat part of the key.
            cause = "refused the key" if self._key else "needs a key"
            return _total(f"{address} {cause} (HTTP {status}). Enter a valid key in Settings, or set OPENAI_API_KEY.")
        if status == 404:
            return _total(
                f"{address} has no model '{self.model}', or is not a chat endpoint (HTTP 404). "
                "Check both in Settings, or in WORKBENCH_MODEL and OPENAI_BASE_URL."
            )
        if status == 402 or (status == 429 and "quota" in str(error).lower()):
            return _total(f"The account at {address} has no credit left. Add some, or choose another model.")
        if isinstance(error, openai.APITimeoutError):
            return _total(f"{address} did not answer in time. Check that the server is running, then try again.")
        if isinstance(error, openai.APIConnectionError):
            return _total(
                f"Could not connect to the model at {address}. "
                "Start the server, or correct the endpoint in Settings or OPENAI_BASE_URL."
            )
        if status == 400 and any(words in said.lower() for words in _OVERFLOW_WORDS):
            return ServiceError(
                f"The prompt is too long for {self.model} ({said}). Send less, or give it more context."
            )
        code = f" (HTTP {status})" if status else ""
        return ServiceError(f"The model at {address} failed{code}: {said or type(error).__name__}. Try again.")


def _total(message: str) -> ServiceError:
    return ServiceError(message, total=True)


def _is_looping(text: str) -> bool:
    """Small models can repeat themselves until their context is full."""
    return len(text) > 1200 and text[-4000:].count(text[-240:]) >= 5
