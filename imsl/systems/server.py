"""A language model behind a server, which replies to each question in words."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Annotated, Any

from imsl.config.types import ReadIf
from imsl.data.examples import Example, Output
from imsl.data.runs import Prediction
from imsl.inputs.job_data import JobData
from imsl.prompting.answers import Request, collect_replies
from imsl.prompting.client import Server, Turns
from imsl.prompting.completions import Reply
from imsl.prompting.metrics import language_model_metrics, rotated_back
from imsl.prompting.server_config import ServerConfig
from imsl.prompting.templates import PromptConfig
from imsl.systems.base import System
from imsl.systems.prompts import NEEDS_CLASSES, PromptedConfig, Prompts


class ServedConfig(PromptedConfig):
    """conf/system/server.yaml says what each key means."""

    server: ServerConfig
    prompt: Annotated[
        PromptConfig,
        NEEDS_CLASSES,
        ReadIf(lambda system: system.config.prompt.examples, "only solved examples show an answer", key="answer"),
        ReadIf(lambda system: False, "the server applies the chat template", key="chat"),
    ]


class ServedModel(System):
    """`system=server`: asks an OpenAI-compatible server, and reads an option out of each reply."""

    config: ServedConfig
    # In results of version 1, failed requests count as wrong answers, and replies may be cut off or misread.
    results_version = 2

    @cached_property
    def prompts(self) -> Prompts:
        return Prompts(self.config, self.corpus, replies=True)

    @cached_property
    def server(self) -> Server:
        return Server(self.config.server, str(self.config.model), self.config.seed)

    def predict(self, examples: Sequence[Example]) -> list[Output]:
        requests = [self._requests_of(example) for example in examples]
        distinct = _distinct(requests)
        self._announce(distinct)
        replies = collect_replies(self.server, distinct)
        return [_output(rotations, replies) for rotations in requests]

    def metrics(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        return language_model_metrics(predictions, bool(self.classes))

    def _requests_of(self, example: Example) -> list[Request]:
        """One for each rotation of its options."""
        prompter = self.prompts.prompter
        question = self.prompts.question(example)
        requests = []
        for rotation, prompt in enumerate(prompter.prompts(question)):
            options = question.options[rotation:] + question.options[:rotation]
            requests.append(Request(prompt, options, prompter.lists_options, example.id))
        return requests

    def _announce(self, requests: Mapping[Turns, Request]) -> None:
        """Says what the job will cost, since a server may charge for it."""
        prompts = [request.prompt for request in requests.values()]
        known = len(self.server.known(prompts))
        size = sum(len("".join(prompt.turns)) for prompt in prompts)
        print(
            f"This job needs {len(prompts):,} requests, with {size:,} characters of prompts. {known:,} are cached, and "
            f"{len(prompts) - known:,} go to {self.config.server.url}. limit=N tries a few examples.",
            flush=True,
        )

    def seen_rows(self, data: JobData) -> frozenset[str]:
        return self.prompts.seen_rows(data)

    def check(self) -> None:
        self.prompts.check(self.data)
        if self.config.dry_run:
            examples = chain(*self.data.evaluation.values())
            self._announce(_distinct([self._requests_of(example) for example in examples]))

    def keys_to_store(self, typed: Collection[str]) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        if not self.config.server.cache:
            keys["rerun"] = True  # a finished run would be reused, and so be a cache too
        if "server.key_variable" in typed:
            # Typing the key's variable allows the key to go to this one address, also when the run is resumed.
            keys["server.key_url"] = self.config.server.url
        return keys

    def other_inputs(self) -> Mapping[str, Any]:
        return {"template": self.prompts.prompter.template, "model": self.config.model}

    def notes(self) -> list[str]:
        return super().notes() + self.prompts.notes(self.data)

    def warnings(self, predictions: Mapping[str, Sequence[Prediction]]) -> list[str]:
        every = list(chain(*predictions.values()))
        unreadable = [prediction.details for prediction in every if prediction.details.get("unreadable")]
        if not unreadable:
            return super().warnings(predictions)
        warning = (
            f"{len(unreadable):,} of {len(every):,} replies give no one option, and count as wrong, such as "
            f"{unreadable[0]['reply'][:80]!r}. prompt.template can ask for another form of reply."
        )
        cut_off = sum("reply_cut_off" in details for details in unreadable)
        if cut_off:
            warning += f" A limit on tokens cut off {cut_off:,} of them: see server.max_tokens."
        return [warning, *super().warnings(predictions)]


def _distinct(requests: Sequence[Sequence[Request]]) -> dict[Turns, Request]:
    """A prompt that several examples or conditions share is sent once."""
    distinct: dict[Turns, Request] = {}
    for request in chain(*requests):
        distinct.setdefault(request.prompt.turns, request)
    return distinct


def _output(rotations: Sequence[Request], replies: Mapping[Turns, Reply]) -> Output:
    """An example's answer is that to its first rotation, which has the options in the order of the data."""
    places = [request.read(replies[request.prompt.turns]) for request in rotations]
    reply = replies[rotations[0].prompt.turns]
    option_count = len(rotations[0].options)

    # Without an answer all scores are 0, which is a tie, and a tie is wrong.
    scores = tuple(float(place == places[0]) for place in range(option_count))
    output: Output = {"scores": scores, "reply": reply.text, **rotated_back(places, option_count)}
    if places[0] is None:
        output["unreadable"] = True
    if reply.is_cut_off:
        output["reply_cut_off"] = True
    return output
