"""A job's examples as questions to a language model. The systems `likelihood` and `server` both ask through this."""

from collections.abc import Sequence
from functools import cached_property

from imsl.config.schema import JobConfig
from imsl.config.types import ReadIf
from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.forms import CHOICES, NARRATIVE_FIELDS, PAIR_FIELDS, STORIES, TEXT_FIELDS
from imsl.data.splits import shuffled
from imsl.errors import InputError
from imsl.inputs.job_data import JobData
from imsl.prompting.templates import PLACEHOLDER, PromptConfig, Prompter, Question, Wording

# A story is scored by all that follows its start, since a hypothesis must also explain the end.
OF_STORIES = Wording("{obs1}", "{option} {obs2}", "Beginning: {obs1}\nEnd: {obs2}\nWhat happened in between?")
# What is asked about an example to classify, by its fields.
ASKED: dict[tuple[str, ...], str] = {
    PAIR_FIELDS: "Premise: {premise}\nHypothesis: {hypothesis}\nDoes the premise entail the hypothesis?",
    NARRATIVE_FIELDS: "Story: {narrative}\nNext sentence: {continuation}\nDoes it fit the story?",
    TEXT_FIELDS: "First text: {text}\nSecond text: {text2}\nWhich label fits these texts?",
    ("text",): "Text: {text}\nWhich label fits this text?",
}
NEEDS_CLASSES = ReadIf(lambda system: system.config.shape != "choice", "the options are the candidates", key="words")


class PromptedConfig(JobConfig):
    """conf/prompt/default.yaml says what each key means."""

    prompt: PromptConfig


class Prompts:
    """Turns examples into questions, and holds the `prompter` that words them.

    Args:
        config: The job's.
        corpus: Gives the usual wording, the classes, and the rows that solved examples are drawn from.
        replies: Whether the model answers in words, and not by the likelihood of each option.
    """

    def __init__(self, config: PromptedConfig, corpus: Corpus, replies: bool) -> None:
        self.settings = config.prompt
        self.seed = config.seed
        self.corpus = corpus
        self.replies = replies

    @cached_property
    def prompter(self) -> Prompter:
        return Prompter.of(self.settings, self._usual_wording(), self._solved_examples(), self.replies)

    def question(self, example: Example) -> Question:
        """The example with its options as the model is shown them."""
        return self.prompter.as_shown(self._as_given(example))

    def seen_rows(self, data: JobData) -> frozenset[str]:
        """Solved examples show the model their labels, and any training row may be drawn as one."""
        return data.digests_among(self.corpus.train) if self.settings.examples else frozenset()

    def check(self, data: JobData) -> None:
        is_explained = self.settings.words or self.settings.own_template or self.settings.examples
        if self.corpus.label_names and not is_explained and all(word.isdigit() for word in self._class_words):
            raise InputError(
                "The classes are bare numbers, and the prompt would not tell the model what they mean. "
                "Name them with prompt.words=[…] or data.label_names=[…], or show it some with prompt.examples=N."
            )
        questions: list[Question] = []
        for examples in data.evaluation.values():
            questions += map(self.question, examples)
        self.prompter.check(questions)

    def notes(self, data: JobData) -> list[str]:
        """On fields that the model never sees, and on questions of the first split that are asked in their own way."""
        prompter = self.prompter
        split, examples = next(iter(data.evaluation.items()))
        questions = [self.question(example) for example in examples]
        notes = []

        # By their texts, since a field may go by two names.
        fields = questions[0].fields
        shown = {fields.get(name) for name in PLACEHOLDER.findall(prompter.template + prompter.answer)}
        unshown = [name for name in self.corpus.field_names if fields[name] not in shown]
        if unshown:
            notes.append(f"The prompt does not show the model: {', '.join(unshown)}.")

        blanks = sum(prompter.blank_of(question) is not None for question in questions)
        if blanks:
            notes.append(f"{blanks:,} of {len(questions):,} {split} questions have a blank, which each option fills.")
        fixed = sum(not prompter.rotates(question) for question in questions)
        if fixed and prompter.rotate and prompter.lists_options:
            notes.append(
                f"{fixed:,} of {len(questions):,} {split} questions depend on the order of their options, as with "
                '"all of the above". They are asked in that order only, and left out of the position bias.'
            )
        return notes

    def _as_given(self, example: Example) -> Question:
        fields = dict(example.fields)
        if list(fields) == ["context"]:  # which may have been a column named question
            fields["question"] = fields["context"]
        return Question(fields, example.candidates or self._class_words, example.label)

    @cached_property
    def _class_words(self) -> tuple[str, ...]:
        """The option that stands for each class."""
        if self.corpus.form.is_yes_or_no:
            usual: tuple[str, ...] = ("no", "yes")
        else:
            usual = tuple(name.replace("_", " ") for name in self.corpus.label_names)
        words = tuple(self.settings.words or usual)
        if len(usual) < 2 or len(words) != len(usual) or len(set(words)) != len(words):
            raise InputError(
                f"prompt.words needs a different word for each of two classes or more: {', '.join(usual)}."
            )
        return words

    def _usual_wording(self) -> Wording:
        if self.corpus.form is STORIES:
            return OF_STORIES
        is_choice = self.corpus.form is CHOICES
        names = self.corpus.field_names
        asked = "\n".join(f"{{{name}}}" for name in names) if is_choice else ASKED[names]
        return Wording(f"{asked}\nAnswer:", "{option}", asked, has_blanks=is_choice)

    def _solved_examples(self) -> Sequence[Question]:
        wanted = self.settings.examples
        if not wanted:
            return []
        pool = [self._as_given(example) for example in self.corpus.train if example.label is not None]
        if len(pool) < wanted:
            raise InputError(
                f"prompt.examples={wanted} are drawn from the training rows, and there are {len(pool):,}. "
                "Give a folder with a train file, or divide one file with data.split=true."
            )
        return shuffled(pool, f"{self.seed} ", repr)[:wanted]
