"""The forms that an example can have. The names of its fields say which it is."""

from dataclasses import dataclass
from typing import Literal

from imsl.errors import InputError

# In a choice, a system scores each of the example's own candidates. In a classification, it scores each class.
# An open question is answered in words.
Shape = Literal["choice", "classification", "open"]


@dataclass(frozen=True)
class Form:
    """One kind of example, and the code that reads it from a user's file.

    The code is named by its import path, so that it is imported only for data of this form.

    Args:
        name: The value of `data` that reads such a file.
        shape: The kind of problem.
        reader: The function that reads a file into a `Corpus`.
        layout: The columns that such a file may have.
        case_parts: What an audit calls the context and a candidate.
        questions: The class that reads and answers the rows of `imsl predict`, if a model is trained on this form.
        model: The class that `imsl.load` then returns.
        is_yes_or_no: Whether a model's classes are merged into no and yes, whatever their number.
    """

    name: str
    shape: Shape
    reader: str
    layout: str
    case_parts: tuple[str, str]
    questions: str = ""
    model: str = ""
    is_yes_or_no: bool = False


CHOICES = Form(
    name="choices",
    shape="choice",
    reader="imsl.readers.choices.read_choices",
    layout="imsl.readers.choices.CHOICE_COLUMNS",
    questions="imsl.readers.questions.ChoiceQuestions",
    model="imsl.systems.loaded.ChoiceModel",
    case_parts=("context", "candidate"),
)
TEXTS = Form(
    name="texts",
    shape="classification",
    reader="imsl.readers.texts.read_texts",
    layout="imsl.readers.texts.TEXT_COLUMNS",
    questions="imsl.readers.questions.TextQuestions",
    model="imsl.systems.loaded.TextModel",
    case_parts=("context", "text"),
)
STORIES = Form(
    name="stories",
    shape="choice",
    reader="imsl.abductive.user_stories.read_stories",
    layout="imsl.abductive.user_stories.STORY_COLUMNS",
    questions="imsl.abductive.questions.StoryQuestions",
    model="imsl.abductive.inference.StoryModel",
    case_parts=("observations", "hypothesis"),
)
PAIRS = Form(
    name="pairs",
    shape="classification",
    reader="context_probe.readers.user.read_pairs",
    layout="context_probe.readers.user_examples.PAIR_COLUMNS",
    questions="context_probe.questions.PairQuestions",
    model="context_probe.inference.PairModel",
    case_parts=("premise", "hypothesis"),
    is_yes_or_no=True,
)
NARRATIVES = Form(
    name="narratives",
    shape="classification",
    reader="context_probe.readers.user.read_narratives",
    layout="context_probe.readers.user_examples.NARRATIVE_COLUMNS",
    questions="context_probe.questions.NarrativeQuestions",
    model="context_probe.inference.PairModel",
    case_parts=("narrative", "continuation"),
    is_yes_or_no=True,
)
QUESTIONS = Form(
    name="questions",
    shape="open",
    reader="imsl.readers.open_questions.read_questions",
    layout="imsl.readers.open_questions.QUESTION_COLUMNS",
    case_parts=("passage", "question"),
)

STORY_FIELDS = ("obs1", "obs2")
PAIR_FIELDS = ("premise", "hypothesis")
NARRATIVE_FIELDS = ("narrative", "continuation")
TEXT_FIELDS = ("text", "text2")

_FORM_BY_FIELDS: dict[tuple[str, ...], Form] = {
    (): CHOICES,
    ("context",): CHOICES,
    ("context", "question"): CHOICES,
    ("text",): TEXTS,
    TEXT_FIELDS: TEXTS,
    STORY_FIELDS: STORIES,
    PAIR_FIELDS: PAIRS,
    NARRATIVE_FIELDS: NARRATIVES,
    ("passage", "question"): QUESTIONS,
}


def form_of(field_names: tuple[str, ...]) -> Form:
    """The form of an example that has these fields, in this order."""
    if field_names not in _FORM_BY_FIELDS:
        raise InputError(
            f"An example cannot have the fields {', '.join(field_names)}. A choice has a context, and then perhaps "
            "a question. A text to classify has a text, and then perhaps a text2. An open question has a passage and "
            "a question."
        )
    return _FORM_BY_FIELDS[field_names]
