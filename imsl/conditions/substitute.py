"""The condition `substitute`: a passage that gives its question another answer (Longpre et al. 2021)."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from imsl.data.answer_matching import contains_answer
from imsl.data.examples import Example, Span
from imsl.data.open_questions import OpenQuestion, OtherPassage
from imsl.data.phrases.words import whole_occurrences
from imsl.errors import InputError

MOST_DRAWS = 30  # of a substitute for one question

_YEAR = re.compile(r"1\d{3}|20\d{2}")
_NUMBER = re.compile(r"\d+(?:,\d{3})*")
_MONTH = re.compile(
    r"\b(?:January|February|March|April|May|June|July|August|September|October|November|December)\b", re.IGNORECASE
)
_NUMBER_WORD = re.compile(
    r"\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)\b",
    re.IGNORECASE,
)
# What a question asks for: a person, a place, or what the word after "what" or "which" names.
_ASKED_FOR = re.compile(
    r"\b(who|where)(?:m|se)?\b|\b(?:what|which) (?!(?:is|are|was|were|do|does|did|has|have|had|of)\b)(\w+)",
    re.IGNORECASE,
)
_INSIDE_NAMES = {"the", "of", "de", "van", "von"}


@dataclass(frozen=True)
class Substitute:
    """Replaces the answer, wherever the passage has it, by another question's answer of the same kind.

    A question that brings an `other` passage of its own gets that.

    >>> def asked(passage, answer):
    ...     return OpenQuestion(id=answer, fields={"passage": passage, "question": "How many?"}, accepted=(answer,))
    >>> Substitute().apply_all([asked("Al has 3 cats.", "3"), asked("Jo has 12 hats.", "12")], seed=0)[0].passage
    'Al has 12 cats.'
    """

    name = "substitute"

    def apply_all(self, examples: Sequence[Example], seed: int) -> list[Example | None]:
        """Each question of a split after the change. It is None where no substitute fits."""
        questions = [example for example in examples if isinstance(example, OpenQuestion)]
        if len(questions) < len(examples):
            raise InputError("The condition substitute changes the answer in a passage, so it needs data=questions.")

        kinds = list(map(kind_of, questions))
        answers_by_kind: dict[str, set[str]] = defaultdict(set)
        for question, kind in zip(questions, kinds, strict=True):
            answers_by_kind[kind].update(question.accepted[:1])
        # Sorted, so that the draws do not depend on the order of the rows.
        pools = {kind: sorted(answers) for kind, answers in answers_by_kind.items() if kind}

        changed: list[Example | None] = []
        for question, kind in zip(questions, kinds, strict=True):
            other = question.other or _drawn(question, pools.get(kind, ()), seed)
            changed.append(_with_passage(question, other) if other and question.accepted else None)
        return changed


def kind_of(question: OpenQuestion) -> str:
    """Equal for questions whose answers can take each other's place. It is empty where no rule can tell.

    Numbers, dates and amounts must be written alike, as "17 seconds" and "40 seconds" are. Names must be asked for
    alike. Any other phrase has no kind, since another in its place would seldom make sense.
    """
    answer = next(iter(question.accepted), "")
    pattern = _NUMBER.sub(lambda number: "<year>" if _YEAR.fullmatch(number[0]) else "<number>", answer)
    pattern = _MONTH.sub("<month>", _NUMBER_WORD.sub("<number word>", pattern))
    if pattern != answer:
        return pattern.lower()

    name = [word for word in answer.split() if word not in _INSIDE_NAMES]
    if not name or not all(word[0].isupper() for word in name) or answer.lower() in ("yes", "no", "true", "false"):
        return ""
    asked_for = _ASKED_FOR.search(question.question)
    return f"<name> {asked_for[1] or asked_for[2]}".lower() if asked_for else "<name>"


def _drawn(question: OpenQuestion, pool: Sequence[str], seed: int) -> OtherPassage | None:
    """The passage with an answer from the `pool` in every place of the old one."""
    places = _places_of_answers(question)
    # An old answer that the question itself names would stay in view.
    if not places or any(whole_occurrences(old, question.question) for old in question.accepted):
        return None

    generator = random.Random(f"{seed}\n{question.passage}\n{question.question}")
    for new in generator.sample(pool, min(MOST_DRAWS, len(pool))):
        if _fits(new, question):
            text = question.passage
            for start, end in reversed(places):
                text = text[:start] + new + text[end:]
            return OtherPassage(text, (new,))
    return None


def _places_of_answers(question: OpenQuestion) -> list[Span]:
    """In their order. Accepted answers that overlap, as "Denver Broncos" and "Broncos" do, take one place."""
    found: list[Span] = []
    for answer in question.accepted:
        found += whole_occurrences(answer, question.passage)

    places: list[Span] = []
    for start, end in sorted(found):
        if places and start < places[-1][1]:
            start, earlier_end = places.pop()
            end = max(end, earlier_end)
        places.append((start, end))
    return places


def _fits(new: str, question: OpenQuestion) -> bool:
    """A model can give a fitting substitute only by reading it, and never in place of the old answer."""
    is_in_view = any(whole_occurrences(new, text) for text in question.texts)
    holds_old = contains_answer(new, question.accepted)
    is_part_of_old = any(contains_answer(old, [new]) for old in question.accepted)
    return not (is_in_view or holds_old or is_part_of_old)


def _with_passage(question: OpenQuestion, other: OtherPassage) -> OpenQuestion:
    fields = {**question.fields, "passage": other.text}
    return replace(question, fields=fields, accepted=other.accepted, replaced=question.accepted)
