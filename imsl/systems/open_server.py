"""A language model behind a chat server, which answers open questions."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from imsl.config.types import ReadIf
from imsl.data.doubts import ANSWER_CUT_OFF
from imsl.data.examples import Example, Output
from imsl.data.open_questions import open_metrics
from imsl.data.runs import Prediction
from imsl.prompting.answers import Request
from imsl.prompting.completions import Reply
from imsl.prompting.prompt import Prompt
from imsl.prompting.replies import without_thinking
from imsl.prompting.server_config import ServerConfig
from imsl.prompting.templates import PromptConfig
from imsl.systems.prompts import NO_OPTIONS, PromptedConfig
from imsl.systems.server import WITHOUT_TEMPLATE, ServedModel


class OpenServedConfig(PromptedConfig):
    """conf/system/server.yaml says what each key means."""

    server: Annotated[ServerConfig, ReadIf(lambda system: False, "there are no letters to choose", key="first_token")]
    prompt: Annotated[PromptConfig, *NO_OPTIONS, *WITHOUT_TEMPLATE]


class OpenServedModel(ServedModel):
    """`system=server` on open questions. The answer is the whole reply, without the model's thinking."""

    config: OpenServedConfig  # type: ignore[assignment]
    shapes = ("open",)

    def requests_of(self, example: Example) -> list[Request]:
        (prompt,) = self.prompts.rotations_of(example)
        return [Request(Prompt(prompt.turns), example.origin or example.id)]

    def output(self, requests: Sequence[Request], replies: Mapping[Prompt, Reply]) -> Output:
        reply = replies[requests[0].prompt]
        output: Output = {"answer": without_thinking(reply.text).strip()}
        if reply.is_cut_off:
            output[ANSWER_CUT_OFF] = True
        return output

    def metrics(self, predictions: Sequence[Prediction]) -> dict[str, float]:
        return open_metrics(predictions)
