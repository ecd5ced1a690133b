"""From the log-likelihoods of an example's options to its scores, by each of the field's normalisations."""

import math
from collections.abc import Hashable, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator
from scipy.special import softmax

from imsl.data.examples import Output
from imsl.data.runs import winner

# What each normalisation is called in a run: its scores are `NAME_scores`, and its metric is `NAME_accuracy`.
STORED_NAMES = {"none": "plain", "characters": "character", "tokens": "normalised", "pmi": "pmi"}


def _named(value: Any) -> Any:
    if value is True:
        return "tokens"
    return "none" if value is False or value is None else value


Normalisation = Annotated[Literal["auto", "none", "characters", "tokens", "pmi"], BeforeValidator(_named)]


class OptionLikelihood(NamedTuple):
    """What a language model makes of one option.

    Args:
        total: The sum of the log-probabilities of its tokens.
        tokens: How many those are.
        characters: Its length, without the separator before it.
        key: Equal for two options with the same prompt and the same text.
        after_cue: The same sum after only the answer's cue, if that was asked for.
    """

    total: float
    tokens: int
    characters: int
    key: Hashable
    after_cue: float | None = None

    def score(self, normalise: str) -> float:
        if normalise == "characters":
            return self.total / self.characters
        if normalise == "tokens":
            return self.total / self.tokens
        if normalise == "pmi":  # pointwise mutual information (Holtzman et al. 2021)
            assert self.after_cue is not None
            return self.total - self.after_cue
        return self.total


def likelihood_output(rotations: Sequence[Sequence[OptionLikelihood]], normalise: str, has_classes: bool) -> Output:
    """An example's scores, given its options in each order in which they were listed.

    Its answer is that to the first rotation, which has the options in the order of the data.
    """
    options = rotations[0]
    deciding = _scores(options, normalise)
    output: Output = {"scores": tuple(softmax(deciding).tolist() if has_classes else deciding)}
    for name in dict.fromkeys(["none", "characters", "tokens", normalise]):
        output[f"{STORED_NAMES[name]}_scores"] = _scores(options, name)

    places = [winner(_scores(rotation, normalise)) for rotation in rotations]
    return output | rotated_back(places, len(options))


def _scores(options: Sequence[OptionLikelihood], normalise: str) -> list[float]:
    """An option that is listed twice must not tie with itself, so its copy ranks just below it."""
    scores = []
    seen = set()
    for option in options:
        score = option.score(normalise)
        scores.append(math.nextafter(score, -math.inf) if option.key in seen else score)
        seen.add(option.key)
    return scores


def rotated_back(places: Sequence[int | None], count: int) -> dict[str, list[int | None]]:
    """A prediction's field that says which option was chosen in each rotation, if there were several."""
    if len(places) < 2:
        return {}
    options = [None if place is None else (place + rotation) % count for rotation, place in enumerate(places)]
    return {"rotated_predictions": options}
