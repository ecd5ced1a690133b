"""A language model behind a chat server, which replies to each question in words or with its likeliest letters."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import chain
from statistics import fmean
from typing import Annotated, Any

from imsl.config.types import ReadIf
from imsl.data.examples import Example, Output
from imsl.data.options import are_letters
from imsl.data.runs import Prediction, winner
from imsl.errors import InputError
from imsl.prompting.answers import Request
from imsl.prompting.chat import ChatServer
from imsl.prompting.completions import Reply
from imsl.prompting.first_token import letter_probabilities
from imsl.prompting.prompt import Prompt
from imsl.prompting.scores import rotated_back
from imsl.prompting.server_config import ServerConfig
from imsl.prompting.templates import PromptConfig
from imsl.systems.behind_server import BehindServer
from imsl.systems.open_prompts import prompts_for
from imsl.systems.prompts import NEEDS_CLASSES, PromptedConfig, Prompts

_ONLY_BY_LIKELIHOOD = "it is for scoring by likelihood"
_SERVER_HAS_TEMPLATE = "the server applies the chat template"
WITHOUT_TEMPLATE = (
    ReadIf(lambda system: False, _SERVER_HAS_TEMPLATE, key="chat"),
    ReadIf(lambda system: False, f"{_SERVER_HAS_TEMPLATE}. See server.options", key="chat_options"),
)


class ServedConfig(PromptedConfig):
    """conf/system/server.yaml says what each key means."""

    server: Annotated[
        ServerConfig,
        ReadIf(lambda system: not system.config.server.first_token, "only one token is asked for", key="max_tokens"),
    ]
    prompt: Annotated[
        PromptConfig,
        NEEDS_CLASSES,
        ReadIf(lambda system: system.config.prompt.examples, "only solved examples show an answer", key="answer"),
        ReadIf(lambda system: False, _ONLY_BY_LIKELIHOOD, key="cue"),
        ReadIf(lambda system: False, _ONLY_BY_LIKELIHOOD, key="separator"),
        *WITHOUT_TEMPLATE,
    ]


class ServedModel(BehindServer):
    """`system=server`: asks an OpenAI-compatible server, and reads an option out of each reply."""

    config: ServedConfig
    # In results of version 1, failed requests count as wrong answers, and replies may be cut off or misread.
    results_version = 2

    @cached_property
    def prompts(self) -> Prompts:
        return prompts_for(self.config, self.corpus, replies=True)

    @cached_property
    def server(self) -> ChatServer:
        return ChatServer(self.config.server, str(self.config.model), self.config.seed)

    def requests_of(self, example: Example) -> list[Request]:
        """One for each rotation of its options."""
        prompter = self.prompts.prompter
        question = self.prompts.question(example)
        is_lettered = prompter.lists_options or are_letters(question.options)
        if self.config.server.first_token and not is_lettered:
            raise InputError("server.first_token=true reads a letter, so prompt.template must list the {options}.")

        requests = []
        for rotation, prompt in enumerate(prompter.prompts(question)):
            options = question.options[rotation:] + question.options[:rotation]
            # The turns are all that the server sees, so prompts that differ only in their answers are one.
            requests.append(Request(Prompt(prompt.turns), example.id, options, is_lettered))
        return requests

    def output(self, requests: Sequence[Request], replies: Mapping[Prompt, Reply]) -> Output:
        """An example's answer is that to its first rotation, which has the options in the order of the data."""
        weights = [self._weights(request, replies[request.prompt]) for request in requests]
        places = [winner(own) for own in weights]
        reply = replies[requests[0].prompt]

        # Without an answer all scores are 0, which is a tie, and a tie is wrong.
        total = sum(weights[0])
        scores = tuple(weight / (total or 1) for weight in weights[0])
        output: Output = {"scores": scores, "reply": reply.text, **rotated_back(places, len(scores))}
        if self.config.server.first_token:
            output["letter_share"] = total
        if places[0] is None:
            output["unreadable"] = True
        if reply.is_cut_off:
            output["reply_cut_off"] = True
        return output

    def _weights(self, request: Request, reply: Reply) -> list[float]:
        """For each place in the list, the probability of its letter, or else 1 if the reply gives it."""
        count = len(request.options)
        if self.config.server.first_token:
            return letter_probabilities(reply.first_tokens, count)
        given = request.read(reply)
        return [float(place == given) for place in range(count)]

    def metrics(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        figures = super().metrics(predictions)
        if self.config.server.first_token:
            figures["letter_share"] = fmean(prediction.details["letter_share"] for prediction in predictions)
        return figures

    def texts_to_send(self, prompt: Prompt) -> Collection[str]:
        return ["".join(prompt.turns)]

    def shown_prompt(self) -> Mapping[str, Any]:
        return self.prompts.shown({"messages": self.prompts.first_prompt(self.data).messages})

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
