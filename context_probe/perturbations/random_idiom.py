import random
from string import ascii_lowercase

from context_probe.perturbations.base import UnderProtocol, draw, require_spans
from context_probe.records import IdiomPair

# The shortest `corrected` string is long enough to be seldom a word.
_LENGTHS = {"paper": (0, 14), "corrected": (5, 14)}


class RandomIdiom(UnderProtocol):
    """Every occurrence of the idiom becomes one and the same string of random letters. The other text stays."""

    name = "random"

    def __call__(self, example: IdiomPair, seed: int) -> IdiomPair:
        chance = random.Random(draw(example, seed, "idiom"))
        string = "".join(chance.choices(ascii_lowercase, k=chance.randint(*_LENGTHS[self.protocol])))
        text, position, spans = "", 0, []
        for start, end in require_spans(example, example.idiom_side):
            text += example.idiom_text[position:start]
            spans.append((len(text), len(text) + len(string)))
            text, position = text + string, end
        return example.with_text(example.idiom_side, text + example.idiom_text[position:], tuple(spans))
