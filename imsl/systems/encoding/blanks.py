"""What a ranker reads for a question with a blank: the sentence with the candidate in it."""

from itertools import chain

from imsl.data.blanks import find_blank
from imsl.data.corpus import Corpus
from imsl.data.forms import CHOICES
from imsl.systems.encoding.candidates import Triple, two_texts


def has_blanks(corpus: Corpus) -> bool:
    """Whether any row of a corpus of choices has a blank in the text that its candidates follow."""
    if corpus.form is not CHOICES:
        return False
    for example in chain(*corpus.splits.values()):
        context, question = two_texts(example)
        if find_blank(question or context):
            return True
    return False


def with_blank_filled(triple: Triple) -> Triple:
    """A context, a candidate and a question, in which the candidate has grown into the rest of its sentence.

    A question with a blank stays the second text. A sentence that stands alone is divided before its blank, so
    that the second text starts with the candidate.
    """
    context, candidate, question = triple
    blank = find_blank(question or context)
    if blank is None:
        return triple
    if question:
        # The words before the blank stay a question, so that a long one is cut from its start.
        start, _, last_word = blank.before.rpartition(" ")
        return context, last_word + candidate + blank.after, start
    return blank.before.rstrip(), candidate + blank.after, ""
