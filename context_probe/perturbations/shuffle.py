from collections import Counter, defaultdict

from context_probe.perturbations.base import UnderProtocol, context_sides, draw, require_spans
from context_probe.records import IdiomPair
from context_probe.spans.words import chunks, needs_spaces, touching
from imsl.data.text_keys import letters_key


class Shuffle(UnderProtocol):
    """The context words are permuted, and the idiom keeps its place among them.

    `paper` shuffles only the text with the idiom, each side of the idiom by itself. `corrected` shuffles all context
    words, in both texts of a pair, where the words that the two share get the same order.

    Args:
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them. See docs/corpora.md.

    >>> example = IdiomPair(id="1", kind="narrative", texts=("It got late. Jo hit the hay.", "She slept."),
    ...                     spans=(((16, 27),), ()))
    >>> shuffled = Shuffle()(example, seed=0)
    >>> shuffled.texts[0] != example.texts[0], shuffled.marked(0)
    (True, ('hit the hay',))
    """

    name = "shuffle"

    def __call__(self, example: IdiomPair, seed: int) -> IdiomPair:
        for side in (example.idiom_side,) if self.protocol == "paper" else context_sides(example):
            example = self._shuffled(example, side, seed)
        return example

    def _shuffled(self, example: IdiomPair, side: int, seed: int) -> IdiomPair:
        source, spans = example.texts[side], require_spans(example, side)
        word_spans = chunks(source)
        words = [source[start:end] for start, end in word_spans]

        pools: dict[int, list[int]] = defaultdict(list)
        ranks: dict[int, bytes] = {}
        repeats: Counter[str] = Counter()
        for index, word_span in enumerate(word_spans):
            if not (marked := touching(spans, word_span)):
                pools[marked.start if self.protocol == "paper" else 0].append(index)
                key = letters_key(words[index]) or words[index]
                repeats[key] += 1
                ranks[index] = draw(example, seed, "shuffle", key, repeats[key])
        moved = {
            index: words[drawn]
            for pool in pools.values()
            for index, drawn in zip(pool, sorted(pool, key=ranks.__getitem__), strict=True)
        }

        text, previous, position = "", "", 0
        shifts = []
        for index, (start, end) in enumerate(word_spans):
            word, gap = moved.get(index, words[index]), source[position:start]
            # Where scripts mix, two words that need a space can land on positions that had none between them.
            text += " " if not gap and previous and needs_spaces(previous) and needs_spaces(word) else gap
            shifts.append(len(text) - start)
            text, previous, position = text + word, word, end

        def shift_of(span: tuple[int, int]) -> int:
            return next((shifts[index] for index in touching(word_spans, span)), 0)

        shifted = tuple((span[0] + shift_of(span), span[1] + shift_of(span)) for span in spans)
        return example.with_text(side, text + source[position:], shifted)
