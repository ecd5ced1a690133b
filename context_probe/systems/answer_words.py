"""A decoder that is asked a question, and whose head is its own output layer for the two answer words."""

from torch import nn
from transformers import AutoModelForCausalLM

from imsl.errors import InputError
from imsl.models.pretrained import is_decoder
from imsl.systems.classifier import Classifier, ClassifierConfig, ClassifierModule

CUE = "Answer:"  # the end of the question, after which the answer's token is chosen


class AnswerWordsConfig(ClassifierConfig):
    answers: list[str]


class AnswerWords(Classifier):
    """Says yes where the second word of `answers` is likelier than the first. Unlike `likelihood`, it can be tuned."""

    config: AnswerWordsConfig
    trains_pretrained_weights = True
    trains_new_weights = False

    @property
    def can_train(self) -> bool:
        """The head is always frozen, so `tuning.method=head` leaves nothing to train."""
        return self.config.tuning.method != "head" and super().can_train

    def answer_tokens(self) -> list[int]:
        """The ids of the word for no and the word for yes, as they follow the question."""
        tokenizer = self.source.tokenizer
        words = self.config.answers
        cue_length = len(tokenizer.encode(CUE, add_special_tokens=False))
        tokens = [tokenizer.encode(f"{CUE} {word}", add_special_tokens=False)[cue_length:] for word in words]
        if [len(ids) for ids in tokens] != [1, 1]:
            raise InputError(f"answers={words} must be a word for no and a word for yes, of one token each.")
        return [ids[0] for ids in tokens]

    def build_module(self) -> ClassifierModule:
        model = self.source.load(auto_class=AutoModelForCausalLM)
        output_layer = model.get_output_embeddings()
        answers = self.answer_tokens()

        # Only the two answers' rows are kept, since the rest of the vocabulary cancels in their ratio.
        head = nn.Linear(output_layer.in_features, 2, bias=output_layer.bias is not None)
        head.load_state_dict({name: weight[answers] for name, weight in output_layer.state_dict().items()})
        return self.module_around(self.wrap(model.base_model), head.requires_grad_(False))

    def check(self) -> None:
        if not is_decoder(self.source.config):
            raise InputError(f"Likelihood scoring needs a decoder, and {self.source.name} is none.")
        if self.scores_each_class:
            raise InputError(f"system={self.config.system} answers yes or no. For texts, use system=likelihood.")
        self.answer_tokens()
        super().check()
