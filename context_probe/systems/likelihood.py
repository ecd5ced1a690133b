"""A decoder asked a question, and scored by the likelihood of its two answer words."""

from torch import nn
from transformers import AutoModelForCausalLM, PreTrainedModel

from context_probe.config import ContextConfig
from context_probe.task import ContextTask
from imsl.errors import InputError
from imsl.models.pretrained import is_decoder

CUE = "Answer:"


class LikelihoodConfig(ContextConfig):
    answers: list[str]


class LikelihoodTask(ContextTask):
    """A decoder whose head is its own output layer, for the two words of `answers`.

    Args:
        config: The job's config.
        saved: A trained model to rebuild, in place of a new one.

    >>> task = task_of(*quick, "system=mistral_likelihood", f"backbone.name={tiny('mistral')}")
    >>> task.source.tokenizer.decode(task.answer_tokens())
    ' no yes'
    """

    config: LikelihoodConfig

    @property
    def trains(self) -> bool:
        return self.config.tuning.method != "head" and super().trains

    @property
    def learning_rates(self) -> set[str]:
        return {"lr"}

    def unused_keys(self) -> dict[str, str]:
        frozen = {"trainer.max_epochs": "no weight is trained under tuning.method=head. Use system=mistral_lora"}
        return super().unused_keys() | (frozen if self.config.tuning.method == "head" else {})

    def answer_tokens(self) -> list[int]:
        words = self.config.answers
        cue = self.source.tokenizer.encode(CUE, add_special_tokens=False)
        tokens = [self.source.tokenizer.encode(f"{CUE} {word}", add_special_tokens=False)[len(cue) :] for word in words]
        if len(words) != 2 or any(len(word) != 1 for word in tokens):
            raise InputError(f"answers={words} must be a word for no and a word for yes, of one token each.")
        return [word[0] for word in tokens]

    def check(self) -> None:
        if not is_decoder(self.source.config):
            raise InputError(f"Likelihood scoring needs a decoder, and {self.source.name} is none.")
        if self.is_multiclass:
            raise InputError(f"system={self.config.system} answers yes or no. For texts, use system=likelihood.")
        self.answer_tokens()
        super().check()

    def load_parts(self) -> tuple[PreTrainedModel, nn.Module, int]:
        """The head is the two answers' rows of the output layer: the rest of the vocabulary cancels in their ratio."""
        model = self.source.load(auto_class=AutoModelForCausalLM)
        output, answers = model.get_output_embeddings(), self.answer_tokens()
        head = nn.Linear(output.in_features, 2, bias=output.bias is not None)
        head.load_state_dict({name: weight[answers] for name, weight in output.state_dict().items()})
        return model.base_model, head.requires_grad_(False), 1
