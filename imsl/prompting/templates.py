"""From an example to the text that a language model reads, and to the text of each possible answer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from imsl.config.types import Flag, Location, Section, Whole
from imsl.data.blanks import Blank, find_blank
from imsl.data.options import depend_on_order, without_own_letters
from imsl.data.rows import text_lines
from imsl.errors import InputError
from imsl.prompting.prompt import Joints, Prompt

PLACEHOLDER = re.compile(r"\{(\w+)\}")
Word = Annotated[str, BeforeValidator(lambda word: str(word).lower() if isinstance(word, bool) else word)]
LISTED = "\n{options}\nAnswer with the letter of the best option."


class PromptConfig(Section):
    """conf/prompt/default.yaml says what each key means."""

    template: str | None = None
    path: Location = None
    cue: str | None = "Answer:"
    separator: str = " "
    answer: str | None = None
    words: list[Word] | None = None
    examples: Whole = 0
    rotate: Flag = True
    chat: Flag = False
    chat_options: dict[str, Any] = Field({})

    @property
    def own_template(self) -> str | None:
        if self.path and self.template:
            raise InputError("Give prompt.template or prompt.path, and not both.")
        if self.path:
            return "".join(text_lines(Path(self.path).expanduser())).rstrip("\n")
        return self.template and with_line_breaks(self.template)


def with_line_breaks(typed: str) -> str:
    """In a shell, `\\n` is the easy way to type a line break."""
    return typed.replace("\\n", "\n")


@dataclass(frozen=True)
class Question:
    """An example as a language model is asked it. Its options are its candidates, or words for its classes."""

    fields: Mapping[str, str]
    options: tuple[str, ...]
    label: int | None = field(default=None, compare=False)
    worded: Prompt | None = field(default=None, repr=False)  # by its own task, in place of a template


class Wording(NamedTuple):
    """A study's usual templates."""

    to_continue: str  # the text that an option follows
    answer: str  # that option, as it follows
    to_choose: str  # the text above a list of the options
    has_blanks: bool = False  # whether `to_choose` may end in a sentence with a blank, which an option fills


@dataclass(frozen=True)
class Prompter:
    """Words questions as prompts.

    Args:
        template: The text of a question, with `{FIELD}` for each of its fields.
        answer: The text of an option, as it follows.
        solved: The examples that go first, with their answers.
        rotate: Whether listed options are also asked in other orders.
        joints: What stands between those parts.
        blank_template: Takes the place of `template` where its last field has a blank.
    """

    template: str
    answer: str
    solved: Sequence[Question]
    rotate: bool
    joints: Joints
    blank_template: str | None = None

    @classmethod
    def of(cls, config: PromptConfig, usual: Wording, solved: Sequence[Question], must_list: bool) -> "Prompter":
        """A model that replies in words `must_list` the options, to have something to choose from."""
        own = config.own_template
        template = own or (usual.to_choose + LISTED if must_list else usual.to_continue)
        lists_options = "{options}" in template

        if config.answer:
            answer = with_line_breaks(config.answer)
        elif lists_options:
            answer = "{letter}"
        else:
            answer = "{option}" if own else usual.answer

        may_fill = usual.has_blanks and not must_list and not lists_options and answer == "{option}"
        blank_template = (own or usual.to_choose) if may_fill else None
        joints = Joints() if must_list else Joints(with_line_breaks(config.separator))  # a chat has turns instead
        return cls(template, answer, solved, config.rotate, joints, blank_template)

    @property
    def cue(self) -> str:
        """What announces the answer, such as `Answer:`. It is the template's last line, after any field in it."""
        ending = PLACEHOLDER.split(self.template)[-1]
        last_line = ending.rstrip().rpartition("\n")[2].lstrip()
        return last_line + ending[len(ending.rstrip()) :] if last_line else ""

    @property
    def lists_options(self) -> bool:
        return "{options}" in self.template

    def check(self, questions: Sequence[Question]) -> None:
        """Refuses templates that cannot word these questions."""
        if questions[0].worded:
            return
        fields = list(questions[0].fields)
        _require_known("template", self.template, [*fields, "options"])
        _require_known("answer", self.answer, [*fields, "option", "letter"])
        if not ("{option}" in self.answer or ("{letter}" in self.answer and self.lists_options)):
            raise InputError("prompt.answer must hold {option}, or {letter} where the template lists the {options}.")
        most = max(len(question.options) for question in (*questions, *self.solved))
        if self.lists_options and most > len(ascii_uppercase):
            raise InputError(f"{{options}} lists at most 26, by letter, and an example has {most:,}.")

    def as_shown(self, question: Question) -> Question:
        """A list gives each option a letter, so the options lose any that they bring along."""
        return replace(question, options=without_own_letters(question.options)) if self.lists_options else question

    def rotates(self, question: Question) -> bool:
        """Where the order is part of the question, another order would show a bias that the model does not have."""
        return self.rotate and self.lists_options and not depend_on_order(question.options, question.fields.values())

    def prompts(self, question: Question) -> list[Prompt]:
        """One for each rotation of the list of options, the file's order first. In rotation r, option r is first.

        `question` is one that `as_shown` has returned.
        """
        options = question.options
        prompts = []
        for start in range(len(options) if self.rotates(question) else 1):
            bare = self._prompt(question, options[start:] + options[:start])
            prompts.append(bare._replace(turns=(*self._solved_turns, *bare.turns)))
        return prompts

    def blank_of(self, question: Question) -> Blank | None:
        """The prompt on either side of its blank, if it ends in a field that has one."""
        if self.blank_template is None:
            return None
        text = _filled(self.blank_template, question.fields)
        shown = [question.fields[name] for name in PLACEHOLDER.findall(self.blank_template)]
        filled = [field for field in shown if field]
        last_field = filled[-1] if filled else ""
        blank = find_blank(last_field)
        # If the template goes on after that field, as with "Answer:", the option follows there and fills no blank.
        if blank is None or not text.endswith(last_field):
            return None
        return Blank(text.removesuffix(last_field) + blank.before, blank.after)

    @cached_property
    def _solved_turns(self) -> list[str]:
        turns: list[str] = []
        for example in map(self.as_shown, self.solved):
            right = self._prompt(example, example.options).for_option(example.label or 0)
            (answer,) = right.answers
            if right.answer_start:  # in a solved example, the model has written those words itself
                has_space = right.answer_start[-1].isspace() or answer[:1].isspace()
                answer = right.answer_start + answer if has_space else f"{right.answer_start} {answer}"
            turns += [right.turns[-1], answer]
        return turns

    def _prompt(self, question: Question, options: Sequence[str]) -> Prompt:
        """Without solved examples."""
        if question.worded:
            return question.worded
        blank = self.blank_of(question)
        if blank:
            return _around_blank(blank, options)._replace(joints=self.joints)

        lines = []
        answers = []
        for place, option in enumerate(options):
            letter = ascii_uppercase[place] if self.lists_options else ""
            lines.append(f"{letter}. {option}")
            answers.append(_filled(self.answer, {**question.fields, "option": option, "letter": letter}))
        text = _filled(self.template, {**question.fields, "options": "\n".join(lines)})
        return Prompt((text,), tuple(answers), joints=self.joints)


def _require_known(key: str, template: str, names: Sequence[str]) -> None:
    for name in PLACEHOLDER.findall(template):
        if name not in names:
            known = ", ".join(f"{{{name}}}" for name in names)
            raise InputError(f"prompt.{key}: {{{name}}} is not known here. It may hold: {known}.")


def _around_blank(blank: Blank, options: Sequence[str]) -> Prompt:
    """Each option fills the blank, and the words after it are scored, so that a rare option is at no disadvantage.

    If no word follows, the option itself is scored.
    """
    # A prompt and its answer are joined by a space, so whatever touches the blank stays with the option.
    prefix = "".join(takewhile(_is_visible, reversed(blank.before)))[::-1]
    suffix = "".join(takewhile(_is_visible, blank.after))
    start, rest = blank.before.removesuffix(prefix), blank.after.removeprefix(suffix)
    if not any(map(str.isalnum, rest)):
        return Prompt((start.rstrip(),), tuple(prefix + option + blank.after for option in options))
    filled_turns = tuple(blank.before + option + suffix for option in options)
    return Prompt((blank.before,), (rest.lstrip(),) * len(options), filled_turns)


def _is_visible(character: str) -> bool:
    return not character.isspace()


def _filled(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in a user's text stay text. A line that held only an empty field goes."""
    lines = []
    for line in template.strip().split("\n"):
        filled = PLACEHOLDER.sub(lambda found: values[found[1]], line)
        if filled or not line:
            lines.append(filled)
    # White space that an empty field leaves at the end goes too, but the template's own is meant.
    return "\n".join(lines).strip() + template[len(template.rstrip()) :]
