"""What a language model is given about one example, before it is tokenised or sent to a server."""

from typing import NamedTuple


class Joints(NamedTuple):
    """How the parts of a prompt are joined into one running text.

    Args:
        separator: Stands between a question and its answer.
        between_examples: Stands after each solved example.
        is_of_harness: Whether lm-evaluation-harness's rules hold. It adds the separator also after white space, and
            scores a line break that ends the prompt as part of the answer.
    """

    separator: str = " "
    between_examples: str = "\n\n"
    is_of_harness: bool = False

    def separator_after(self, text: str) -> str:
        """A text that ends in white space needs no further space."""
        if self.separator == " " and text[-1:].isspace() and not self.is_of_harness:
            return ""
        return self.separator


class Continuation(NamedTuple):
    """Two texts that follow each other directly. The likelihood of the second is asked for."""

    given: str
    scored: str

    def with_ending_scored(self, characters: str | None) -> "Continuation":
        """Moves those characters, or with None any white space, from the end of `given` to the start of `scored`."""
        given = self.given.rstrip(characters)
        return Continuation(given, self.given[len(given) :] + self.scored)


class Prompt(NamedTuple):
    """A question after its solved examples, with the answers that the model may give.

    Args:
        turns: By turns the user's and the model's: the solved examples, and last the question.
        answers: For each option, in the order in which they are listed.
        filled_turns: For each option its own last turn, if they differ, as where an option fills a blank.
        instruction: Stands before everything. In a chat it is the system's message.
        answer_start: Words that the model is given as the start of its answer, and that are not scored.
        joints: What stands between those parts.
    """

    turns: tuple[str, ...]
    answers: tuple[str, ...] = ()
    filled_turns: tuple[str, ...] = ()
    instruction: str = ""
    answer_start: str = ""
    joints: Joints = Joints()

    @property
    def solved_count(self) -> int:
        return len(self.turns) // 2

    def without_solved(self, count: int) -> "Prompt":
        """Without its first solved examples."""
        return self._replace(turns=self.turns[2 * count :])

    def for_option(self, index: int) -> "Prompt":
        """What the answer of that option follows, with only that answer."""
        last_turn = self.filled_turns[index] if self.filled_turns else self.turns[-1]
        return self._replace(turns=(*self.turns[:-1], last_turn), answers=(self.answers[index],), filled_turns=())

    def after_cue(self, cue: str) -> "Prompt":
        """The same answers after nothing but the `cue`, which shows how likely each is without the question."""
        return Prompt((cue,), self.answers, joints=self.joints)

    @property
    def lengths(self) -> tuple[int, ...]:
        """The characters of each option, by which `normalise=characters` divides its log-likelihood."""
        # Where the options differ before the scored words, the harness counts those beginnings.
        texts = self.filled_turns if self.filled_turns and self.joints.is_of_harness else self.answers
        return tuple(max(1, len(text)) for text in texts)

    @property
    def text(self) -> str:
        """All that precedes the answer, as one running text."""
        parts = [self.instruction]
        for question, answer in zip(self.turns[:-1:2], self.turns[1::2], strict=True):
            parts += [question, self.joints.separator_after(question), answer, self.joints.between_examples]
        parts.append(self.turns[-1])
        if self.answer_start:
            needs_separator = not self.turns[-1][-1:].isspace() and not self.answer_start[0].isspace()
            parts += [self.joints.separator if needs_separator else "", self.answer_start]
        return "".join(parts)

    @property
    def messages(self) -> list[dict[str, str]]:
        """All that precedes the answer, as a chat."""
        messages = [{"role": "system", "content": self.instruction}] if self.instruction else []
        for number, turn in enumerate(self.turns):
            messages.append({"role": "assistant" if number % 2 else "user", "content": turn})
        if self.answer_start:
            messages.append({"role": "assistant", "content": self.answer_start})
        return messages

    def continuation(self, index: int) -> Continuation:
        """The running text of that option. A space before the answer belongs to it, as it does to its first token."""
        text = self.for_option(index).text
        joined = Continuation(text, self.joints.separator_after(text) + self.answers[index])
        return joined.with_ending_scored(None if self.joints.is_of_harness else " ")
