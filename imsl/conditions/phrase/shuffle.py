from collections import Counter, defaultdict
from collections.abc import Sequence

from imsl.conditions.marked import context_sides, require_spans
from imsl.conditions.phrase.base import UnderProtocol, draw
from imsl.data.examples import Example, Span
from imsl.data.phrases.words import chunks, needs_spaces, touching
from imsl.data.text_keys import letters_key


class Shuffle(UnderProtocol):
    """The context words are permuted, and the idiom keeps its place among them.

    `paper` shuffles only the text with the idiom, each side of the idiom by itself. `corrected` shuffles all context
    words, in both texts of a pair, where the words that the two share get the same order.

    Args:
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them.
            See docs/reference/conditions.md.

    >>> from imsl import Example
    >>> from imsl.conditions.phrase import Shuffle
    >>> fields = {"narrative": "It got late. Jo hit the hay.", "continuation": "She slept."}
    >>> example = Example(id="1", fields=fields, spans=(((16, 27),), ()))
    >>> shuffled = Shuffle()(example, seed=0)
    >>> shuffled.texts[0] != example.texts[0], shuffled.marked(0)
    (True, ('hit the hay',))
    """

    name = "shuffle"

    def __call__(self, example: Example, seed: int) -> Example:
        sides = (example.idiom_side,) if self.protocol == "paper" else context_sides(example)
        for side in sides:
            example = self._shuffled(example, side, seed)
        return example

    def _shuffled(self, example: Example, side: int, seed: int) -> Example:
        spans = require_spans(example, side)
        source = example.texts[side]
        word_spans = chunks(source)
        new_words = self._new_words(example, side, word_spans, seed)

        # The words go back between the gaps of the source, and each place notes how far it has moved.
        text = ""
        shifts = []
        previous_word = ""
        position = 0
        for word, (start, end) in zip(new_words, word_spans, strict=True):
            gap = source[position:start]
            # Where scripts mix, two words that need a space can land on places that had none between them.
            if not gap and previous_word and needs_spaces(previous_word) and needs_spaces(word):
                gap = " "
            text += gap
            shifts.append(len(text) - start)
            text += word
            previous_word = word
            position = end

        new_spans = []
        for start, end in spans:
            marked_places = touching(word_spans, (start, end))
            shift = shifts[marked_places[0]] if marked_places else 0
            new_spans.append((start + shift, end + shift))
        return example.with_text(side, text + source[position:], tuple(new_spans))

    def _new_words(self, example: Example, side: int, word_spans: Sequence[Span], seed: int) -> list[str]:
        """The word for each place of the text. Marked words stay, and the others are shuffled within their pool."""
        source = example.texts[side]
        words = [source[start:end] for start, end in word_spans]

        pools: dict[int, list[int]] = defaultdict(list)
        ranks: dict[int, bytes] = {}
        repeats: Counter[str] = Counter()
        for place, word_span in enumerate(word_spans):
            touched = touching(example.spans[side], word_span)
            if touched:
                continue
            # An empty range still starts at the number of spans before the word, which tells the paper's pools apart.
            pools[touched.start if self.protocol == "paper" else 0].append(place)
            # A rank follows from the word and not from its place, so both texts of a pair get the same order.
            key = letters_key(words[place]) or words[place]
            repeats[key] += 1
            ranks[place] = draw(example, seed, "shuffle", key, repeats[key])

        new_words = list(words)
        for places in pools.values():
            for place, drawn in zip(places, sorted(places, key=ranks.__getitem__), strict=True):
                new_words[place] = words[drawn]
        return new_words
