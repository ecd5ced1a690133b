"""A job's examples as questions to a language model. All the systems that have one ask through this."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from imsl.config.schema import JobConfig
from imsl.config.types import ReadIf
from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.forms import CHOICES, NARRATIVE_FIELDS, PAIR_FIELDS, STORIES, TEXT_FIELDS
from imsl.data.options import are_letters
from imsl.data.splits import shuffled
from imsl.errors import InputError
from imsl.inputs.job_data import JobData, digest_of
from imsl.prompting import harness
from imsl.prompting.prompt import Continuation, Prompt
from imsl.prompting.templates import PLACEHOLDER, PromptConfig, Prompter, Question, Wording, with_line_breaks
from imsl.readers.harness import HarnessCorpus

# A story is scored by all that follows its start, since a hypothesis must also explain the end.
OF_STORIES = Wording("{obs1}", "{option} {obs2}", "Beginning: {obs1}\nEnd: {obs2}\nWhat happened in between?")
# What is asked about an example to classify, by its fields.
ASKED: dict[tuple[str, ...], str] = {
    PAIR_FIELDS: "Premise: {premise}\nHypothesis: {hypothesis}\nDoes the premise entail the hypothesis?",
    NARRATIVE_FIELDS: "Story: {narrative}\nNext sentence: {continuation}\nDoes it fit the story?",
    TEXT_FIELDS: "First text: {text}\nSecond text: {text2}\nWhich label fits these texts?",
    ("text",): "Text: {text}\nWhich label fits this text?",
}


def _has_task_prompt(config: "PromptedConfig") -> bool:
    return config.data.name == "harness" and not config.prompt.own_template


def _has_usual_prompt_of_choices(config: "PromptedConfig") -> bool:
    is_of_choices = config.shape != "classification" and config.data.name not in ("art", "stories", "harness")
    return is_of_choices and not config.prompt.own_template


NEEDS_CLASSES = ReadIf(lambda system: system.config.shape != "choice", "the options are the candidates", key="words")
ONLY_IN_CHAT = ReadIf(lambda system: system.config.prompt.chat, "it needs prompt.chat=true", key="chat_options")
# The marks of the section `prompt`, for a system that answers open questions.
NO_OPTIONS = tuple(
    ReadIf(lambda system: False, "an open question has no options", key=key)
    for key in ("words", "rotate", "answer", "cue", "separator")
)
# The further marks of the section `prompt`, for a system that scores by likelihood.
BY_LIKELIHOOD = (
    ReadIf(
        lambda system: "{options}" in (system.config.prompt.own_template or ""),
        "the template lists no {options}",
        key="rotate",
    ),
    ReadIf(
        lambda system: _has_usual_prompt_of_choices(system.config),
        "it ends only the usual prompt of data=choices. Write it into prompt.template",
        key="cue",
    ),
    ReadIf(lambda system: not _has_task_prompt(system.config), "the task has its own prompt", key="separator"),
    ReadIf(lambda system: not _has_task_prompt(system.config), "the task has its own prompt", key="answer"),
)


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
        # A task of the harness words its examples itself, unless the user has a template.
        self._of_task = corpus if isinstance(corpus, HarnessCorpus) and not self.settings.own_template else None

    @cached_property
    def prompter(self) -> Prompter:
        task_lists_options = self._of_task and are_letters(self.corpus.splits[self.corpus.headline][0].candidates)
        must_list = self.replies and not task_lists_options
        return Prompter.of(self.settings, self._usual_wording(), self._solved_examples(), must_list)

    def question(self, example: Example) -> Question:
        """The example with its options as the model is shown them."""
        return self.prompter.as_shown(self._as_given(example))

    def rotations_of(self, example: Example) -> list[Prompt]:
        """The example's prompt for each order of its options."""
        return self.prompter.prompts(self.question(example))

    def normalisation(self, typed: str) -> str:
        """What `normalise` comes to. `auto` is the score that people publish for such data."""
        if typed != "auto":
            return typed
        if isinstance(self.corpus, HarnessCorpus):
            return "characters" if "acc_norm" in self.corpus.task.metrics else "none"
        # The words for classes are the same in every example, so their lengths would only favour one class.
        return "none" if self.corpus.label_names else "characters"

    def seen_rows(self, data: JobData) -> frozenset[str]:
        """Solved examples show the model their labels, and any training row may be drawn as one."""
        if not self.settings.examples:
            return frozenset()
        digests = data.digests_among(self.corpus.train)
        return self._of_task.repeated_rows(digests, digest_of) if self._of_task else digests

    def other_inputs(self) -> dict[str, Any]:
        """For the job's id, since the template may come from a file."""
        return {"template": self.prompter.template}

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

    # What a user is told

    def first_prompt(self, data: JobData) -> Prompt:
        """That of the first example of the split that tables report."""
        examples = data.evaluation.get(self.corpus.headline) or next(iter(data.evaluation.values()))
        return self.rotations_of(examples[0])[0]

    def shown(self, about_first_prompt: Mapping[str, Any]) -> dict[str, Any]:
        """The field `prompt` of run.json. docs/reference/runs.md describes it."""
        return {"template": None if self._of_task else self.prompter.template, **about_first_prompt}

    def shown_for_likelihood(self, continuations: Sequence[Continuation], normalise: str) -> dict[str, Any]:
        """`shown`, given the first prompt's texts for each of its options."""
        about = {"given": [text.given for text in continuations], "scored": [text.scored for text in continuations]}
        if len(set(about["given"])) == 1:
            about["given"] = about["given"][:1]
        cue = {"cue": self.prompter.cue} if normalise == "pmi" else {}
        return self.shown({**about, "normalise": normalise, **cue})

    def notes(self, data: JobData) -> list[str]:
        """On fields that the model never sees, and on questions of the first split that are asked in their own way."""
        if self._of_task:
            return []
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

    def _as_given(self, example: Example, is_solved: bool = False) -> Question:
        if self._of_task and self.replies:
            return harness.question_to_reply_to(self._of_task, example, is_solved)
        if self._of_task:
            return harness.question_to_score(self._of_task, example, is_solved)
        fields = dict(example.fields)
        if self.corpus.field_names == ("context",):  # which may have been a column named question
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
        if self._of_task:
            return Wording("{context}", "{option}", "{context}")
        if self.corpus.form is STORIES:
            return OF_STORIES
        if self.corpus.form is not CHOICES:
            asked = ASKED[self.corpus.field_names]
            return Wording(f"{asked}\nAnswer:", "{option}", asked)

        # The fields alone, since an option often just continues them.
        asked = "\n".join(f"{{{name}}}" for name in self.corpus.field_names)
        cue = f"\n{with_line_breaks(self.settings.cue)}" if self.settings.cue else ""
        return Wording(asked + cue, "{option}", asked, has_blanks=True)

    def _solved_examples(self) -> Sequence[Question]:
        wanted = self.settings.examples
        if not wanted:
            return []
        pool = [example for example in self.corpus.train if example.label is not None]
        if len(pool) < wanted:
            remedy = "Give a folder with a train file, or divide one file with data.split=true."
            if isinstance(self.corpus, HarnessCorpus):
                remedy = "The task needs a training_split or a fewshot_split apart from the one that it scores."
            raise InputError(
                f"prompt.examples={wanted} are drawn from the training rows, and there are {len(pool):,}. {remedy}"
            )

        if not self._of_task:
            questions = [self._as_given(example, is_solved=True) for example in pool]
            return shuffled(questions, f"{self.seed} ", repr)[:wanted]
        if not self._of_task.task.takes_first_examples:
            pool = shuffled(pool, f"{self.seed} ", lambda example: example.id)
        return [self._as_given(example, is_solved=True) for example in pool[:wanted]]
