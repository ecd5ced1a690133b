import random
from string import ascii_lowercase

from imsl.conditions.marked import require_spans
from imsl.conditions.phrase.base import UnderProtocol, draw
from imsl.data.examples import Example

# The shortest `corrected` string is long enough to be seldom a word.
_LENGTHS = {"paper": (0, 14), "corrected": (5, 14)}


class RandomIdiom(UnderProtocol):
    """Every occurrence of the idiom becomes one and the same string of random letters. The other text stays."""

    name = "random"

    def __call__(self, example: Example, seed: int) -> Example:
        chance = random.Random(draw(example, seed, "idiom"))
        length = chance.randint(*_LENGTHS[self.protocol])
        letters = "".join(chance.choices(ascii_lowercase, k=length))

        source = example.idiom_text
        text = ""
        spans = []
        position = 0
        for start, end in require_spans(example, example.idiom_side):
            text += source[position:start]
            spans.append((len(text), len(text) + length))
            text += letters
            position = end
        return example.with_text(example.idiom_side, text + source[position:], tuple(spans))
