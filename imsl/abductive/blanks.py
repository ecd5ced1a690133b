"""What a ranker reads for a question with a blank: the sentence with the candidate in it."""

from itertools import chain

from imsl.abductive.encoding import Triple
from imsl.abductive.stories import OBSERVATIONS, StoryCorpus
from imsl.data.blanks import find_blank


def has_blanks(corpus: StoryCorpus) -> bool:
    """Whether any row of a corpus of choices has a blank in the text that its candidates follow."""
    if corpus.fields == OBSERVATIONS:
        return False
    rows = chain(corpus.train, *corpus.evaluation.values())
    return any(find_blank(row.obs2 or row.obs1) for row in rows)


def with_blank_filled(triple: Triple) -> Triple:
    """A context, a candidate and a question, as the two texts of a pair that hold the filled sentence.

    A question with a blank becomes the second text. A sentence that stands alone is divided before its blank, so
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
