"""Asking a model behind a server many prompts: side by side, and each only once."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from tqdm import tqdm

from imsl.data.cache import Store, entry
from imsl.prompting.completions import Reply, RequestError
from imsl.prompting.connection import Connection
from imsl.prompting.prompt import Prompt
from imsl.prompting.server_config import ServerConfig


@dataclass(frozen=True)
class Outcome:
    """What came of asking one prompt."""

    prompt: Prompt
    result: Reply | RequestError


class Received(NamedTuple):
    """A reply, and what the cache must know about it."""

    reply: Reply
    is_sampled: bool = False  # then each seed needs its own
    is_worth_keeping: bool = True


class Server(ABC):
    """The cache and the threads. A subclass says what is sent for one prompt."""

    def __init__(self, config: ServerConfig, model: str, seed: int) -> None:
        self.config = config
        self.model = model
        self.seed = seed
        self._store = Store(entry("answers", self._cache_inputs(), []))

    @abstractmethod
    def _cache_inputs(self) -> list[Any]:
        """The settings that a cached reply must have been given under."""

    @abstractmethod
    def _as_sent(self, prompt: Prompt) -> Any:
        """All that the server sees of the prompt."""

    @abstractmethod
    def _receive(self, prompt: Prompt, connection: Connection) -> Received:
        """Asks the server. Raises RequestError if it gives no reply."""

    def known(self, prompts: Iterable[Prompt]) -> dict[Prompt, Reply]:
        """The cached replies."""
        if not self.config.cache:
            return {}
        keys = {}
        for prompt in prompts:
            for is_sampled in (False, True):  # with temperature=auto, only the server can say which it is
                keys[prompt, is_sampled] = self._key(prompt, is_sampled)
        stored = self._store.get(set(keys.values()))
        return {prompt: Reply(**json.loads(stored[key])) for (prompt, _), key in keys.items() if key in stored}

    def ask(self, prompts: Sequence[Prompt]) -> Generator[Outcome, None, None]:
        """Each prompt's outcome, as it comes. Closing the generator drops the requests that have not been sent."""
        known = self.known(prompts)
        for prompt, reply in known.items():
            yield Outcome(prompt, reply)

        waiting = iter([prompt for prompt in prompts if prompt not in known])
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
            with tqdm(as_completed(futures), total=len(futures), unit="prompt", disable=None, leave=False) as done:
                for future in done:
                    yield future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            connection.close()
            pool.shutdown()  # the open requests are paid for, so their replies should reach the cache

    def _outcome(self, prompt: Prompt, connection: Connection) -> Outcome:
        try:
            received = self._receive(prompt, connection)
        except RequestError as error:
            return Outcome(prompt, error)
        if received.is_worth_keeping:
            self._store.put({self._key(prompt, received.is_sampled): json.dumps(asdict(received.reply)).encode()})
        return Outcome(prompt, received.reply)

    def _key(self, prompt: Prompt, is_sampled: bool) -> bytes:
        seed = self.seed if is_sampled else None
        return hashlib.sha256(json.dumps([self._as_sent(prompt), seed]).encode()).digest()
