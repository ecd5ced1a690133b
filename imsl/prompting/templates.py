"""From an example to the text that a language model reads, and to the text of each possible answer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

from imsl.config.types import Flag, Location, Section, Whole
from imsl.data.blanks import Blank, find_blank
from imsl.data.options import depend_on_order, without_own_letters
from imsl.data.rows import text_lines
from imsl.errors import InputError

PLACEHOLDER = re.compile(r"\{(\w+)\}")
Word = Annotated[str, BeforeValidator(lambda word: str(word).lower() if isinstance(word, bool) else word)]
LISTED = "\n{options}\nAnswer with the letter of the best option."


class PromptConfig(Section):
    template: str | None = None
    path: Location = None
    answer: str | None = None
    words: list[Word] | None = None
    examples: Whole = 0
    rotate: Flag = True
    chat: Flag = False

    @property
    def own_template(self) -> str | None:
        """In a shell, `\\n` is the easy way to type a line break."""
        if self.path and self.template:
            raise InputError("Give prompt.template or prompt.path, and not both.")
        if self.path:
            return "".join(text_lines(Path(self.path).expanduser())).rstrip("\n")
        return self.template and self.template.replace("\\n", "\n")


@dataclass(frozen=True)
class Question:
    """An example as a language model is asked it. Its options are its candidates, or words for its classes."""

    fields: Mapping[str, str]
    options: tuple[str, ...]
    label: int | None = field(default=None, compare=False)


class Wording(NamedTuple):
    """A study's usual templates."""

    to_continue: str  # the text that an option follows
    answer: str  # that option, as it follows
    to_choose: str  # the text above a list of the options
    has_blanks: bool = False  # whether `to_choose` may end in a sentence with a blank, which an option fills


class Prompt(NamedTuple):
    turns: tuple[str, ...]  # by turns the user's and the model's: the solved examples, and last the question
    answers: tuple[str, ...]  # for each option, in the order in which they are listed
    # For each option, its own last turn, if they differ: the sentence up to a blank, with the option in the blank.
    filled_turns: tuple[str, ...] = ()

    @property
    def solved_count(self) -> int:
        return len(self.turns) // 2

    def without_solved(self, count: int) -> "Prompt":
        """Without its first solved examples."""
        return self._replace(turns=self.turns[2 * count :])

    def for_option(self, index: int) -> "Prompt":
        """What the answer of that option follows."""
        last_turn = self.filled_turns[index] if self.filled_turns else self.turns[-1]
        return Prompt((*self.turns[:-1], last_turn), (self.answers[index],))

    @property
    def text(self) -> str:
        solved = (f"{asked} {answer}" for asked, answer in zip(self.turns[:-1:2], self.turns[1::2], strict=True))
        return "\n\n".join([*solved, self.turns[-1]])

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": ("user", "assistant")[n % 2], "content": turn} for n, turn in enumerate(self.turns)]


@dataclass(frozen=True)
class Prompter:
    template: str
    answer: str
    solved: Sequence[Question]
    rotate: bool
    blank_template: str | None = None  # takes the place of `template` where its last field has a blank

    @classmethod
    def of(cls, config: PromptConfig, usual: Wording, solved: Sequence[Question], must_list: bool) -> "Prompter":
        """A model that replies in words `must_list` the options, to have something to choose from."""
        own = config.own_template
        template = own or (usual.to_choose + LISTED if must_list else usual.to_continue)
        answer = config.answer or ("{letter}" if "{options}" in template else "{option}" if own else usual.answer)
        may_fill = usual.has_blanks and not must_list and "{options}" not in template and answer == "{option}"
        blank_template = (own or usual.to_choose) if may_fill else None
        return cls(template, answer.replace("\\n", "\n"), solved, config.rotate, blank_template)

    @property
    def lists_options(self) -> bool:
        return "{options}" in self.template

    def check(self, questions: Sequence[Question]) -> None:
        fields = list(questions[0].fields)
        for key, text, own in (("template", self.template, ["options"]), ("answer", self.answer, ["option", "letter"])):
            if unknown := [name for name in PLACEHOLDER.findall(text) if name not in (*fields, *own)]:
                known = ", ".join(f"{{{name}}}" for name in (*fields, *own))
                raise InputError(f"prompt.{key}: {{{unknown[0]}}} is not known here. It may hold: {known}.")
        if not ("{option}" in self.answer or ("{letter}" in self.answer and self.lists_options)):
            raise InputError("prompt.answer must hold {option}, or {letter} where the template lists the {options}.")
        if self.lists_options and (most := max(len(q.options) for q in (*questions, *self.solved))) > 26:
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
            turns += [*right.turns, *right.answers]
        return turns

    def _prompt(self, question: Question, options: Sequence[str]) -> Prompt:
        if blank := self.blank_of(question):
            return _around_blank(blank, options)
        lettered = list(zip(ascii_uppercase if self.lists_options else [""] * len(options), options, strict=False))
        listed = "\n".join(f"{letter}. {option}" for letter, option in lettered)
        answers = (_filled(self.answer, {**question.fields, "option": o, "letter": letter}) for letter, o in lettered)
        return Prompt((_filled(self.template, {**question.fields, "options": listed}),), tuple(answers))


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
    lines = ((line, PLACEHOLDER.sub(lambda found: values[found[1]], line)) for line in template.split("\n"))
    return "\n".join(filled for line, filled in lines if filled or not line).strip()
