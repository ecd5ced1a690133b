"""A language model behind a completions server, whose answer is the option that it finds likeliest."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any

from imsl.config.types import ReadIf
from imsl.data.examples import Example, Output
from imsl.prompting.answers import Request
from imsl.prompting.completions import Reply
from imsl.prompting.echo import EchoServer, continuations_of
from imsl.prompting.prompt import Prompt
from imsl.prompting.scores import Normalisation, OptionLikelihood, likelihood_output
from imsl.prompting.server_config import ServerConfig
from imsl.prompting.templates import PromptConfig
from imsl.systems.behind_server import BehindServer
from imsl.systems.prompts import BY_LIKELIHOOD, NEEDS_CLASSES, PromptedConfig, Prompts

_NO_REPLY = "the model writes no reply"
_NO_TEMPLATE = "a completions server applies no chat template. Write its tokens into prompt.template"


class ServedLikelihoodConfig(PromptedConfig):
    """conf/system/server_likelihood.yaml says what each key means."""

    normalise: Normalisation = "none"
    server: Annotated[
        ServerConfig,
        ReadIf(lambda system: False, _NO_REPLY, key="max_tokens"),
        ReadIf(lambda system: False, _NO_REPLY, key="temperature"),
        ReadIf(lambda system: False, _NO_REPLY, key="first_token"),
    ]
    prompt: Annotated[
        PromptConfig,
        NEEDS_CLASSES,
        *BY_LIKELIHOOD,
        ReadIf(lambda system: False, _NO_TEMPLATE, key="chat"),
        ReadIf(lambda system: False, _NO_TEMPLATE, key="chat_options"),
    ]


class ServedLikelihood(BehindServer):
    """`system=server_likelihood`: `system=likelihood`, with the model in an engine such as vLLM."""

    config: ServedLikelihoodConfig

    @cached_property
    def prompts(self) -> Prompts:
        return Prompts(self.config, self.corpus, replies=False)

    @cached_property
    def server(self) -> EchoServer:
        return EchoServer(self.config.server, str(self.config.model), self.config.seed)

    @property
    def normalise(self) -> str:
        return self.prompts.normalisation(self.config.normalise)

    def requests_of(self, example: Example) -> list[Request]:
        """One for each rotation of its options and, for PMI, one more for each that has only the cue."""
        prompts = self.prompts.rotations_of(example)
        if self.normalise == "pmi":
            prompts += [self._after_cue(prompt) for prompt in prompts]
        return [Request(prompt, example.id) for prompt in prompts]

    def output(self, requests: Sequence[Request], replies: Mapping[Prompt, Reply]) -> Output:
        asks_cue = self.normalise == "pmi"
        rotations = []
        for request in requests[: len(requests) // 2] if asks_cue else requests:
            prompt = request.prompt
            reply = replies[prompt]
            options = []
            for place, characters in enumerate(prompt.lengths):
                option = OptionLikelihood(
                    total=reply.log_likelihoods[place],
                    tokens=reply.token_counts[place],
                    characters=characters,
                    key=prompt.for_option(place),
                    after_cue=replies[self._after_cue(prompt)].log_likelihoods[place] if asks_cue else None,
                )
                options.append(option)
            rotations.append(options)
        return likelihood_output(rotations, self.normalise, bool(self.classes))

    def _after_cue(self, prompt: Prompt) -> Prompt:
        return prompt.after_cue(self.prompts.prompter.cue)

    def texts_to_send(self, prompt: Prompt) -> Collection[str]:
        texts = set()
        for given, scored in continuations_of(prompt):
            texts |= {given, given + scored}
        return texts

    def keys_to_store(self, typed: Collection[str]) -> dict[str, Any]:
        return super().keys_to_store(typed) | {"normalise": self.normalise}

    def shown_prompt(self) -> Mapping[str, Any]:
        continuations = continuations_of(self.prompts.first_prompt(self.data))
        return self.prompts.shown_for_likelihood(continuations, self.normalise)
