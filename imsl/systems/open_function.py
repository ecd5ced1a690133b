"""A user's own function that answers open questions, such as a whole system of retrieval and generation."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from imsl.data.examples import Example, Output
from imsl.data.probabilities import SMALLEST_PROBABILITY
from imsl.errors import InputError
from imsl.systems.function import Function

_WANTED = "For each (passage, question), return the answer as a text, or a dict from answers to their probabilities."


class OpenFunction(Function):
    """`system=predictor` on open questions. The function is given each distinct (passage, question) once."""

    shapes = ("open",)

    def predict(self, examples: Sequence[Example]) -> list[Output]:
        function = self.create_function()
        distinct = list(dict.fromkeys(example.texts for example in examples))
        replies: dict[tuple[str, ...], str | Mapping[str, float]] = {}
        for start in range(0, len(distinct), self.batch_size):
            batch = distinct[start : start + self.batch_size]
            returned = function(list(batch))
            if not isinstance(returned, list | tuple) or len(returned) != len(batch):
                raise InputError(f"predict returned {repr(returned)[:100]} for {len(batch)} inputs. {_WANTED}")
            replies.update(zip(batch, map(_checked, returned), strict=True))
        return [_output(example, replies[example.texts]) for example in examples]


def _checked(reply: Any) -> str | Mapping[str, float]:
    if isinstance(reply, str):
        return reply
    if isinstance(reply, Mapping) and all(map(_is_answer_with_probability, reply.items())):
        return reply
    raise InputError(f"predict returned {repr(reply)[:100]} for one input. {_WANTED}")


def _is_answer_with_probability(entry: tuple[Any, Any]) -> bool:
    answer, probability = entry
    return isinstance(answer, str) and isinstance(probability, Real) and 0 <= float(probability) <= 1


def _output(example: Example, reply: str | Mapping[str, float]) -> Output:
    if not example.candidates:
        answer = reply if isinstance(reply, str) else max(reply, key=reply.__getitem__, default="")
        return {"answer": answer.strip()}

    # An attribution asks how likely the one candidate is.
    if isinstance(reply, str):
        raise InputError("An attribution needs probabilities. Return a dict from answers to their probabilities.")
    probability = sum(own for answer, own in reply.items() if answer.strip() == example.candidates[0])
    return {"scores": (math.log(max(probability, SMALLEST_PROBABILITY)),)}
