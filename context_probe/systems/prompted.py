"""Pairs, narratives and texts as questions to a language model, whose options are words for the classes."""

from collections.abc import Sequence
from functools import cached_property

from context_probe.config import ContextConfig
from context_probe.records import IdiomPair
from context_probe.task import IdiomTask
from imsl.errors import InputError
from imsl.prompting.likelihood import LikelihoodConfig, LikelihoodTask
from imsl.prompting.server import ServedConfig, ServerTask
from imsl.prompting.task import PromptedConfig, PromptedTask
from imsl.prompting.templates import Question, Wording

ASKED = {
    ("premise", "hypothesis"): "Premise: {premise}\nHypothesis: {hypothesis}\nDoes the premise entail the hypothesis?",
    ("narrative", "continuation"): "Story: {narrative}\nNext sentence: {continuation}\nDoes it fit the story?",
    ("text", "text2"): "First text: {text}\nSecond text: {text2}\nWhich label fits these texts?",
    ("text",): "Text: {text}\nWhich label fits this text?",
}


class PromptedPairConfig(PromptedConfig, ContextConfig):
    pass


class PromptedPairs(PromptedTask, IdiomTask):
    config: PromptedPairConfig

    @cached_property
    def words(self) -> tuple[str, ...]:
        usual = tuple(name.replace("_", " ") for name in self.classes) if self.is_multiclass else ("no", "yes")
        words = tuple(self.config.prompt.words or usual)
        if not len(words) == len(set(words)) == len(usual) > 1:
            raise InputError(
                f"prompt.words needs a different word for each of two classes or more: {', '.join(usual)}."
            )
        return words

    def question(self, example: IdiomPair) -> Question:
        return Question(dict(zip(example.field_names, example.texts, strict=True)), self.words, example.label)

    @property
    def wording(self) -> Wording:
        asked = ASKED[self.corpus.field_names]
        return Wording(f"{asked}\nAnswer:", "{option}", asked)

    @property
    def training_examples(self) -> Sequence[IdiomPair]:
        return self.corpus.splits.get("train", ())

    def check(self) -> None:
        prompt = self.config.prompt
        is_explained = prompt.words or prompt.own_template or prompt.examples
        if all(word.isdigit() for word in self.words) and not is_explained:
            raise InputError(
                "The classes are bare numbers, and the prompt would not tell the model what they mean. "
                "Name them with prompt.words=[…] or data.label_names=[…], or show it some with prompt.examples=N."
            )
        super().check()

    def unused_keys(self) -> dict[str, str]:
        return super().unused_keys() | {"rule": "the model chooses among the words"}


class PairLikelihoodConfig(LikelihoodConfig, PromptedPairConfig):
    pass


class PairServedConfig(ServedConfig, PromptedPairConfig):
    pass


class PairLikelihoodTask(LikelihoodTask, PromptedPairs):
    """`system=likelihood` on a classification: a language model answers with the option that it finds likeliest.

    Args:
        config: The job's config.
        saved: Is not used, since the job trains nothing.

    >>> task_of("system=likelihood", f"model={tiny('gpt2')}", "data=impli", "scale=demo").replies
    False
    """

    config: PairLikelihoodConfig


class PairServerTask(ServerTask, PromptedPairs):
    """`system=server` on a classification: a language model behind a server answers in words.

    Args:
        config: The job's config.
        saved: Is not used, since the job trains nothing.

    >>> task_of("system=server", "server.url=http://localhost/v1", "model=x", "data=impli", "scale=demo").replies
    True
    """

    config: PairServedConfig
