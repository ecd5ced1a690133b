"""A language model behind a server, which replies to each question in words."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from imsl.data.runs import Prediction
from imsl.prompting.client import Server, ServerConfig
from imsl.prompting.metrics import rotated_back
from imsl.prompting.replies import read_reply
from imsl.prompting.task import PromptedConfig, PromptedTask
from imsl.prompting.templates import Prompt, Question
from imsl.training.task import WeightlessTask


class ServedConfig(PromptedConfig):
    server: ServerConfig


class ServerTask(PromptedTask, WeightlessTask):
    config: ServedConfig
    replies = True

    def metrics(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        return self.figures(predictions)

    def unused_keys(self) -> dict[str, str]:
        unused = {} if self.config.prompt.examples else {"prompt.answer": "only solved examples show an answer"}
        return super().unused_keys() | unused | {"prompt.chat": "the server applies the chat template"}

    def settled_keys(self) -> dict[str, Any]:
        """A finished run would be reused, and so be a cache too."""
        return {} if self.config.server.cache else {"rerun": True}

    def other_inputs(self) -> Mapping[str, Any]:
        return {**super().other_inputs(), "model": self.config.model}

    @cached_property
    def server(self) -> Server:
        return Server(self.config.server, str(self.config.model), self.config.seed)

    @cached_property
    def requests(self) -> list[Prompt]:
        every = (prompt for split in self.prompts.values() for prompts in split for prompt in prompts)
        return list({prompt.turns: prompt for prompt in every}.values())

    def check(self) -> None:
        super().check()
        if self.config.dry_run:
            self._announce()

    def _announce(self) -> None:
        total, known = len(self.requests), len(self.server.known(self.requests))
        size = sum(len(turn) for prompt in self.requests for turn in prompt.turns)
        print(
            f"This job needs {total:,} requests, with {size:,} characters of prompts. {known:,} are cached, and "
            f"{total - known:,} go to {self.config.server.url}. limit=N tries a few examples.",
            flush=True,
        )

    def predict(self) -> dict[str, list[Prediction]]:
        self._announce()
        replies = self.server.ask(self.requests)

        def prediction(split: str, example: Any, question: Question, prompts: Sequence[Prompt]) -> Prediction:
            options, lettered = question.options, self.prompter.lists_options
            places = [read_reply(replies[p.turns], options[n:] + options[:n], lettered) for n, p in enumerate(prompts)]
            scores = tuple(float(index == places[0]) for index in range(len(options)))  # no answer is a tie
            own = {"reply": replies[prompts[0].turns], **rotated_back(places, len(options))}
            return example.prediction(scores, **self.data.details(split, example), **own)

        return {
            name: [
                prediction(name, *row) for row in zip(examples, self.questions[name], self.prompts[name], strict=True)
            ]
            for name, examples in self.data.evaluation.items()
        }

    def warnings(self, predictions: Mapping[str, Sequence[Prediction]]) -> list[str]:
        every = [prediction for some in predictions.values() for prediction in some]
        others, refusals = super().warnings(predictions), self.server.refusals
        if refusals:
            others.append(f"the server refused {len(refusals):,} prompts, which rerun=true asks again: {refusals[-1]}")
        if not (unread := [prediction for prediction in every if prediction.prediction is None]):
            return others
        warning = (
            f"{len(unread):,} of {len(every):,} replies give no one option, and count as wrong, such as "
            f"{unread[0].details['reply'][:80]!r}. Raise server.max_tokens, or change prompt.template."
        )
        return [warning, *others]
