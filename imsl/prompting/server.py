"""A language model behind a server, which replies to each question in words."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

from imsl.data.runs import Prediction
from imsl.prompting.answers import Request, collect_replies
from imsl.prompting.client import Server, Turns
from imsl.prompting.completions import Reply
from imsl.prompting.metrics import rotated_back
from imsl.prompting.server_config import ServerConfig
from imsl.prompting.task import PromptedConfig, PromptedTask
from imsl.prompting.templates import Prompt, Question
from imsl.training.task import WeightlessTask


class ServedConfig(PromptedConfig):
    server: ServerConfig


class ServerTask(PromptedTask, WeightlessTask):
    config: ServedConfig
    replies = True
    # In results of version 1, failed requests count as wrong answers, and replies may be cut off or misread.
    results_version = 2

    def metrics(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        return self.figures(predictions)

    def unused_keys(self) -> dict[str, str]:
        unused = {} if self.config.prompt.examples else {"prompt.answer": "only solved examples show an answer"}
        return super().unused_keys() | unused | {"prompt.chat": "the server applies the chat template"}

    def settled_keys(self) -> dict[str, Any]:
        """A finished run would be reused, and so be a cache too."""
        return {} if self.config.server.cache else {"rerun": True}

    def implied_keys(self, typed: Collection[str]) -> dict[str, Any]:
        """Typing the key's variable allows the key to go to this one address, also when the run is resumed."""
        return {"server.key_url": self.config.server.url} if "server.key_variable" in typed else {}

    def other_inputs(self) -> Mapping[str, Any]:
        return {**super().other_inputs(), "model": self.config.model}

    @cached_property
    def server(self) -> Server:
        return Server(self.config.server, str(self.config.model), self.config.seed)

    @cached_property
    def requests(self) -> dict[str, list[list[Request]]]:
        """By split and example, one for each rotation of its options."""
        requests = {}
        for split, examples in self.data.evaluation.items():
            rows = zip(examples, self.questions[split], self.prompts[split], strict=True)
            requests[split] = [self._requests_of(split, *row) for row in rows]
        return requests

    def _requests_of(self, split: str, example: Any, question: Question, prompts: Sequence[Prompt]) -> list[Request]:
        requests = []
        for rotation, prompt in enumerate(prompts):
            options = question.options[rotation:] + question.options[:rotation]
            requests.append(Request(prompt, options, self.prompter.lists_options, f"{example.id} ({split})"))
        return requests

    @cached_property
    def distinct_requests(self) -> dict[Turns, Request]:
        """A prompt that several examples or conditions share is sent once."""
        distinct: dict[Turns, Request] = {}
        for by_example in self.requests.values():
            for rotations in by_example:
                for request in rotations:
                    distinct.setdefault(request.prompt.turns, request)
        return distinct

    def check(self) -> None:
        super().check()
        if self.config.dry_run:
            self._announce()

    def _announce(self) -> None:
        prompts = [request.prompt for request in self.distinct_requests.values()]
        known = len(self.server.known(prompts))
        size = sum(len("".join(prompt.turns)) for prompt in prompts)
        print(
            f"This job needs {len(prompts):,} requests, with {size:,} characters of prompts. {known:,} are cached, and "
            f"{len(prompts) - known:,} go to {self.config.server.url}. limit=N tries a few examples.",
            flush=True,
        )

    def predict(self) -> dict[str, list[Prediction]]:
        self._announce()
        replies = collect_replies(self.server, self.distinct_requests)
        predictions = {}
        for split, examples in self.data.evaluation.items():
            rows = zip(examples, self.requests[split], strict=True)
            predictions[split] = [self._prediction(split, example, rotations, replies) for example, rotations in rows]
        return predictions

    def _prediction(
        self, split: str, example: Any, rotations: Sequence[Request], replies: Mapping[Turns, Reply]
    ) -> Prediction:
        """The answer is the one to the first rotation, which is the order of the data."""
        places = [request.read(replies[request.prompt.turns]) for request in rotations]
        reply = replies[rotations[0].prompt.turns]
        option_count = len(rotations[0].options)

        details: dict[str, Any] = {"reply": reply.text, **rotated_back(places, option_count)}
        if places[0] is None:
            details["unreadable"] = True
        if reply.is_cut_off:
            details["reply_cut_off"] = True
        scores = tuple(float(index == places[0]) for index in range(option_count))  # no answer is a tie
        return example.prediction(scores, **self.data.details(split, example), **details)

    def warnings(self, predictions: Mapping[str, Sequence[Prediction]]) -> list[str]:
        every = [prediction for some in predictions.values() for prediction in some]
        unreadable = [prediction.details for prediction in every if prediction.details.get("unreadable")]
        if not unreadable:
            return super().warnings(predictions)

        warning = (
            f"{len(unreadable):,} of {len(every):,} replies give no one option, and count as wrong, such as "
            f"{unreadable[0]['reply'][:80]!r}. prompt.template can ask for another form of reply."
        )
        if cut_off := sum("reply_cut_off" in details for details in unreadable):
            warning += f" A limit on tokens cut off {cut_off:,} of them: see server.max_tokens."
        return [warning, *super().warnings(predictions)]
