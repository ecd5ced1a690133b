"""The probabilities of lettered options, from the likeliest first tokens of a chat model's reply."""

from collections.abc import Mapping
from string import ascii_uppercase

MOST_TOKENS = 20  # that OpenAI's and vLLM's servers list
_AROUND_A_LETTER = " \t\n([*.):]▁Ġ"  # with the two marks that tokenizers spell a space with


def letter_probabilities(first_tokens: Mapping[str, float], count: int) -> list[float]:
    """For each of the first `count` letters, the probability that the reply starts with it.

    A letter's spellings, such as `B`, ` B` and `(B`, are added up. One that is not among the tokens gets 0.
    """
    probabilities = dict.fromkeys(ascii_uppercase[:count], 0.0)
    for token, probability in first_tokens.items():
        letter = token.strip(_AROUND_A_LETTER)
        if letter in probabilities:
            probabilities[letter] += probability
    return list(probabilities.values())
