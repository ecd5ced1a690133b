"""Asking a model behind a server many prompts: side by side, and each only once."""

import hashlib
import json
import sys
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from typing import Any

from tqdm import tqdm

from imsl.data.cache import Store, entry
from imsl.prompting.completions import Reply, RequestError
from imsl.prompting.connection import Connection
from imsl.prompting.server_config import ServerConfig
from imsl.prompting.templates import Prompt

# Names the cache's entries. Those without it hold bare texts, which do not say whether they were cut off.
CACHE_FORMAT = 2

Turns = tuple[str, ...]  # of a prompt, which are all that a server sees of it


@dataclass(frozen=True)
class Outcome:
    """What came of asking one prompt."""

    turns: Turns
    result: Reply | RequestError


class Server:
    def __init__(self, config: ServerConfig, model: str, seed: int) -> None:
        self.config = config
        self.model = model
        self.seed = seed
        inputs = [CACHE_FORMAT, config.url, model, config.max_tokens, config.temperature, config.options]
        self._store = Store(entry("answers", inputs, []))

        temperature = 0.0 if config.temperature == "auto" else config.temperature
        settings = {"max_tokens": config.max_tokens, "temperature": temperature}
        self._settings = {name: value for name, value in settings.items() if value is not None}

    def known(self, prompts: Iterable[Prompt]) -> dict[Turns, Reply]:
        """The cached replies."""
        if not self.config.cache:
            return {}
        turns_by_key = {}
        for prompt in prompts:
            for is_sampled in (False, True):  # with temperature=auto, only the server can say which it is
                turns_by_key[self._key(prompt, is_sampled)] = prompt.turns
        stored = self._store.get(turns_by_key)
        return {turns_by_key[key]: Reply(**json.loads(value)) for key, value in stored.items()}

    def ask(self, prompts: Sequence[Prompt]) -> Generator[Outcome, None, None]:
        """Each prompt's outcome, as it comes. Closing the generator drops the requests that have not been sent."""
        known = self.known(prompts)
        for turns, reply in known.items():
            yield Outcome(turns, reply)

        waiting = iter([prompt for prompt in prompts if prompt.turns not in known])
        connection = Connection(self.config)
        # One at a time until one is answered, so that a wrong address, key or model costs next to nothing.
        for prompt in waiting:
            outcome = self._outcome(prompt, connection)
            yield outcome
            if isinstance(outcome.result, Reply):
                break

        pool = ThreadPoolExecutor(self.config.concurrency)
        try:
            futures = [pool.submit(self._outcome, prompt, connection) for prompt in waiting]
            with tqdm(as_completed(futures), total=len(futures), unit="request", disable=None, leave=False) as done:
                for future in done:
                    yield future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            connection.close()
            pool.shutdown()  # the open requests are paid for, so their replies should reach the cache

    def _outcome(self, prompt: Prompt, connection: Connection) -> Outcome:
        settings = first_settings = self._settings
        while True:
            request = {"model": self.model, "messages": prompt.messages, **settings, **self.config.options}
            try:
                reply = connection.complete(request)
                break
            except RequestError as error:
                other_settings = self._settings_after(error, settings)
                if other_settings is None:
                    return Outcome(prompt.turns, error)
                settings = other_settings

        if settings != first_settings:  # only the reply shows that a setting was at fault, and not the prompt
            self._adopt(settings)
        if self._is_worth_keeping(reply):
            key = self._key(prompt, is_sampled=request.get("temperature") != 0)
            self._store.put({key: json.dumps(asdict(reply)).encode()})
        return Outcome(prompt.turns, reply)

    def _settings_after(self, error: RequestError, settings: Mapping[str, Any]) -> dict[str, Any] | None:
        """Those to try next, if the server objects to one as OpenAI's reasoning models do."""
        if not error.is_refusal:
            return None
        others = dict(settings)
        if "max_tokens" in others and "max_completion_tokens" in error.reason:
            others["max_completion_tokens"] = others.pop("max_tokens")
            return others
        if "temperature" in others and "temperature" in error.reason.lower() and self.config.temperature == "auto":
            del others["temperature"]
            return others
        return None

    def _adopt(self, settings: dict[str, Any]) -> None:
        if "temperature" in self._settings and "temperature" not in settings:
            note = "Note: The model takes no temperature of 0, so it samples its replies, and each seed has its own."
            tqdm.write(note, file=sys.stderr)
        self._settings = settings

    def _is_worth_keeping(self, reply: Reply) -> bool:
        """The server's own limit may be raised without a change to the request, and an empty reply may be a fluke."""
        is_cut_by_server = reply.is_cut_off and self.config.max_tokens is None
        return bool(reply.text.strip()) and not is_cut_by_server

    def _key(self, prompt: Prompt, is_sampled: bool) -> bytes:
        seed = self.seed if is_sampled else None
        return hashlib.sha256(json.dumps([prompt.turns, seed]).encode()).digest()
