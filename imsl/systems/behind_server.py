"""What the systems whose language model is behind a server have in common."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from imsl.data.examples import Example, Output
from imsl.data.runs import Prediction
from imsl.inputs.job_data import JobData
from imsl.prompting.answers import Request, collect_replies
from imsl.prompting.client import Server
from imsl.prompting.completions import Reply
from imsl.prompting.metrics import language_model_metrics
from imsl.prompting.prompt import Prompt
from imsl.systems.base import System
from imsl.systems.prompts import Prompts


class BehindServer(System, ABC):
    """Sends each distinct prompt once, after it has said how many there are."""

    @cached_property
    @abstractmethod
    def prompts(self) -> Prompts: ...

    @cached_property
    @abstractmethod
    def server(self) -> Server: ...

    @abstractmethod
    def requests_of(self, example: Example) -> list[Request]:
        """All that the server is asked about one example."""

    @abstractmethod
    def output(self, requests: Sequence[Request], replies: Mapping[Prompt, Reply]) -> Output:
        """An example's scores, given its requests and the replies to all the job's prompts."""

    @abstractmethod
    def texts_to_send(self, prompt: Prompt) -> Collection[str]:
        """One for each HTTP request that the prompt takes."""

    def predict(self, examples: Sequence[Example]) -> list[Output]:
        requests = [self.requests_of(example) for example in examples]
        distinct = _distinct(requests)
        self._announce(distinct)
        replies = collect_replies(self.server, distinct)
        return [self.output(own, replies) for own in requests]

    def metrics(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        return language_model_metrics(predictions, bool(self.classes))

    def _announce(self, prompts: Collection[Prompt]) -> None:
        """Says what the job will cost, since a server may charge for it."""
        known = self.server.known(prompts)
        requests = 0
        cached = 0
        characters = 0
        for prompt in prompts:
            texts = self.texts_to_send(prompt)
            requests += len(texts)
            cached += len(texts) if prompt in known else 0
            characters += sum(map(len, texts))
        print(
            f"This job needs {requests:,} requests, with {characters:,} characters of prompts. {cached:,} are cached, "
            f"and {requests - cached:,} go to {self.server.config.url}. limit=N tries a few examples.",
            flush=True,
        )

    def seen_rows(self, data: JobData) -> frozenset[str]:
        return self.prompts.seen_rows(data)

    def check(self) -> None:
        self.prompts.check(self.data)
        if self.config.dry_run:
            examples = chain(*self.data.evaluation.values())
            self._announce(_distinct([self.requests_of(example) for example in examples]))

    def keys_to_store(self, typed: Collection[str]) -> dict[str, Any]:
        settings = self.server.config
        keys: dict[str, Any] = {}
        if not settings.cache:
            keys["rerun"] = True  # a finished run would be reused, and so be a cache too
        if "server.key_variable" in typed:
            # Typing the key's variable allows the key to go to this one address, also when the run is resumed.
            keys["server.key_url"] = settings.url
        return keys

    def other_inputs(self) -> Mapping[str, Any]:
        return {**self.prompts.other_inputs(), "model": self.config.model}

    @property
    def meets_training_rows(self) -> bool:
        return super().meets_training_rows or bool(self.prompts.settings.examples)

    def notes(self) -> list[str]:
        return super().notes() + self.prompts.notes(self.data)


def _distinct(requests: Sequence[Sequence[Request]]) -> dict[Prompt, Request]:
    """A prompt that several examples or conditions share is sent once."""
    distinct: dict[Prompt, Request] = {}
    for request in chain(*requests):
        distinct.setdefault(request.prompt, request)
    return distinct
