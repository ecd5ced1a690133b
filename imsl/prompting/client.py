"""Requests to an OpenAI-compatible server: cached, sent side by side, and retried."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator
from tqdm import tqdm

from imsl.config.types import Amount, Count, Flag, Mark, Section, Whole
from imsl.data.cache import Store, entry
from imsl.errors import InputError
from imsl.prompting.templates import Prompt

REFUSED = "[The server refused this prompt.]"
# A server refuses a prompt that is too long or is filtered. If it refuses more than these, the fault is not theirs.
FIRST_TRIES, MOST_REFUSED = 3, 0.05


class ServerConfig(Section):
    url: str
    key_variable: Annotated[str, Mark.NO_EFFECT] = "OPENAI_API_KEY"
    max_tokens: Count | None = 16
    temperature: Amount | None = 0.0
    options: dict[str, Any] = Field({})
    concurrency: Annotated[Count, Mark.NO_EFFECT] = 8
    timeout: Annotated[Amount, Field(gt=0), Mark.NO_EFFECT] = 60
    retries: Annotated[Whole, Mark.NO_EFFECT] = 6
    cache: Annotated[Flag, Mark.NO_EFFECT] = True

    @field_validator("url")
    @classmethod
    def _holds_no_key(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc or parts.query:
            raise ValueError("give an address such as http://localhost:8000/v1. It is stored, so it may hold no key")
        return url.rstrip("/")

    @field_validator("key_variable")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not (name.isidentifier() and name.isupper()):
            raise ValueError("give the name of an environment variable, in capitals, and never the key itself")
        return name


class Server:
    def __init__(self, config: ServerConfig, model: str, seed: int) -> None:
        self.config = config
        self.refusals: list[str] = []  # the server's reasons
        settings = {"max_tokens": config.max_tokens, "temperature": config.temperature}
        self.request = {"model": model, **{key: value for key, value in settings.items() if value is not None}}
        draws = seed if config.temperature != 0 else None  # each seed of a model that samples has its own replies
        self.store = Store(entry("answers", [config.url, self.request, config.options, draws], []))

    def known(self, prompts: Iterable[Prompt]) -> dict[tuple[str, ...], str]:
        """The cached replies, by the prompts' turns."""
        turns = {_key(prompt): prompt.turns for prompt in prompts} if self.config.cache else {}
        return {turns[key]: reply.decode() for key, reply in self.store.get(turns).items()}

    def ask(self, prompts: Sequence[Prompt]) -> dict[tuple[str, ...], str]:
        """Each distinct prompt's reply. They are cached as they come, so a job that stops loses none."""
        replies = self.known(prompts)
        waiting = [prompt for prompt in prompts if prompt.turns not in replies]
        if waiting and not replies:  # one at a time, so that a wrong address, key or model costs next to nothing
            for prompt in waiting[:FIRST_TRIES]:
                replies[prompt.turns] = self._reply(prompt)
                if replies[prompt.turns] != REFUSED:
                    break
            else:
                raise self._failure(self.refusals[-1])
        pool = ThreadPoolExecutor(self.config.concurrency)
        try:
            futures = {pool.submit(self._reply, p): p.turns for p in waiting if p.turns not in replies}
            for future in tqdm(as_completed(futures), total=len(futures), unit="request", disable=None, leave=False):
                replies[futures[future]] = future.result()
                if len(self.refusals) > max(FIRST_TRIES, MOST_REFUSED * len(prompts)):
                    raise self._failure(self.refusals[-1])
        finally:
            pool.shutdown(cancel_futures=True)
        return replies

    def _failure(self, reason: str) -> InputError:
        return InputError(
            f"The server at {self.config.url} gave no answer: {reason}\n"
            f"Check server.url, model and the key in ${self.config.key_variable}, or lower server.concurrency. "
            "The replies so far are cached, so the same command goes on from there."
        )

    @cached_property
    def _client(self) -> Any:
        from openai import OpenAI

        key = os.environ.get(self.config.key_variable) or "none"  # a local server wants none, but the client wants one
        return OpenAI(
            base_url=self.config.url, api_key=key, timeout=self.config.timeout, max_retries=self.config.retries
        )

    def _reply(self, prompt: Prompt) -> str:
        """The client itself retries timeouts, 429s and server errors, and waits as long as the server asks."""
        import openai

        try:
            completion = self._client.chat.completions.create(
                messages=prompt.messages, extra_body=self.config.options, **self.request
            )
        except (openai.OpenAIError, ValueError) as error:
            reason = self._without_key(str(error))[:300]
            if not isinstance(error, openai.BadRequestError):
                raise self._failure(reason) from None
            self.refusals.append(reason)
            return REFUSED
        if not hasattr(completion, "choices"):
            raise InputError(f"{self.config.url} is no OpenAI-compatible server. Its address usually ends in /v1.")
        message = getattr(next(iter(completion.choices or ()), None), "message", None)
        reply = self._without_key(str(getattr(message, "content", None) or "")).encode(errors="replace")
        if reply.strip():  # an empty one may be a passing fault, so a rerun asks again
            self.store.put({_key(prompt): reply})
        return reply.decode()

    def _without_key(self, text: str) -> str:
        key = os.environ.get(self.config.key_variable, "")
        return text.replace(key, "[key]") if len(key) >= 8 else text


def _key(prompt: Prompt) -> bytes:
    return hashlib.sha256(json.dumps(prompt.turns).encode()).digest()
