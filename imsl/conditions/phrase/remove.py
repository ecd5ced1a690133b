from imsl.conditions.marked import only_marked_words
from imsl.conditions.phrase.base import UnderProtocol
from imsl.data.examples import Example


class Remove(UnderProtocol):
    """Only the idiom remains and, in a pair, the words that replace it. The protocols differ in their spans alone.

    Args:
        protocol: `paper` keeps the faults of the paper's rules, and `corrected` mends them.
            See docs/reference/conditions.md.

    >>> from imsl import Example
    >>> from imsl.conditions.phrase import Remove
    >>> fields = {"narrative": "It got late. Jo hit the hay.", "continuation": "She slept."}
    >>> example = Example(id="1", fields=fields, spans=(((16, 27),), ()))
    >>> Remove()(example, seed=0).texts
    ('hit the hay', 'She slept.')
    """

    name = "remove"

    def __call__(self, example: Example, seed: int) -> Example:
        return only_marked_words(example)
