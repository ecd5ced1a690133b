"""When an answer in words counts as right. The rules are SQuAD's (Rajpurkar et al. 2016)."""

import string
from collections import Counter
from collections.abc import Iterable

import regex

# SQuAD's own rules would take 1.5 for 15, 1/2 for 12 and -5 for 5. So these signs stay.
_PART_OF_NUMBER = r"""
      (?<!\p{L}) \. (?=\d)            # a decimal point
    | (?<=\d) , (?=\d) (?!\d{3}\b)   # a decimal comma, but not that of 1,000
    | (?<=\d) / (?=\d)                # the stroke of a fraction
    | (?<![\w-]) - (?=\.?\d)          # a minus
"""
# They also know only ASCII's punctuation, and would tell “Hamlet” from "Hamlet".
_PUNCTUATION = regex.compile(rf"(?!{_PART_OF_NUMBER})[\p{{P}}{regex.escape(string.punctuation)}]", regex.VERBOSE)
_ARTICLES = regex.compile(r"\b(?:a|an|the)\b")


def answer_key(answer: str) -> str:
    """Equal for two answers that differ only in case, punctuation, articles and spacing.

    >>> answer_key("The  Denver Broncos.")
    'denver broncos'
    """
    bare = _PUNCTUATION.sub("", answer.lower().replace("\N{MINUS SIGN}", "-"))
    without_articles = _ARTICLES.sub(" ", bare)
    # An answer such as the A of "vitamin A" would be left with nothing, and then equal a model's silence.
    return " ".join(without_articles.split() or bare.split() or answer.split())


def is_exact_match(answer: str, accepted: Iterable[str]) -> bool:
    return answer_key(answer) in map(answer_key, accepted)


def contains_answer(answer: str, accepted: Iterable[str]) -> bool:
    """Whether the words of an accepted answer stand in `answer`, together and in their order."""
    padded = f" {answer_key(answer)} "
    return any(f" {answer_key(right)} " in padded for right in accepted)


def word_f1(answer: str, accepted: Iterable[str]) -> float:
    """The F1 of the answer's words against those of the accepted answer that it fits best.

    >>> word_f1("the Broncos", ["Denver Broncos", "Denver"])
    0.6666666666666666
    """
    given = Counter(answer_key(answer).split())
    best = 0.0
    for right in accepted:
        wanted = Counter(answer_key(right).split())
        shared = (given & wanted).total()
        if shared:
            best = max(best, 2 * shared / (given.total() + wanted.total()))
    return best
