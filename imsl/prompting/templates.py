"""From an example to the text that a language model reads, and to the text of each possible answer."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_uppercase
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

from imsl.config.types import Flag, Location, Section, Whole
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


class Prompt(NamedTuple):
    turns: tuple[str, ...]  # by turns the user's and the model's: the solved examples, and last the question
    answers: tuple[str, ...]  # for each option, in the order in which they are listed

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

    @classmethod
    def of(cls, config: PromptConfig, usual: Wording, solved: Sequence[Question], must_list: bool) -> "Prompter":
        """A model that replies in words `must_list` the options, to have something to choose from."""
        own = config.own_template
        template = own or (usual.to_choose + LISTED if must_list else usual.to_continue)
        answer = config.answer or ("{letter}" if "{options}" in template else "{option}" if own else usual.answer)
        return cls(template, answer.replace("\\n", "\n"), solved, config.rotate)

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

    def prompts(self, question: Question) -> list[Prompt]:
        """One for each rotation of the list of options, the file's order first. In rotation r, option r is first."""
        solved = []
        for example in self.solved:
            (asked,), answers = self._prompt(example, example.options)
            solved += [asked, answers[example.label or 0]]
        options = question.options
        rotations = range(len(options) if self.rotate and self.lists_options else 1)
        bare = (self._prompt(question, options[start:] + options[:start]) for start in rotations)
        return [Prompt((*solved, *prompt.turns), prompt.answers) for prompt in bare]

    def _prompt(self, question: Question, options: Sequence[str]) -> Prompt:
        lettered = list(zip(ascii_uppercase if self.lists_options else [""] * len(options), options, strict=False))
        listed = "\n".join(f"{letter}. {option}" for letter, option in lettered)
        answers = (_filled(self.answer, {**question.fields, "option": o, "letter": letter}) for letter, o in lettered)
        return Prompt((_filled(self.template, {**question.fields, "options": listed}),), tuple(answers))


def _filled(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in a user's text stay text. A line that held only an empty field goes."""
    lines = ((line, PLACEHOLDER.sub(lambda found: values[found[1]], line)) for line in template.split("\n"))
    return "\n".join(filled for line, filled in lines if filled or not line).strip()
