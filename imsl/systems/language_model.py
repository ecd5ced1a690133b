"""What the systems whose language model runs on this machine have in common."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from imsl.errors import InputError
from imsl.inputs.job_data import JobData
from imsl.models.classes import head_kind
from imsl.prompting.encoding import PromptEncoder
from imsl.systems.model import ModelSystem
from imsl.systems.open_prompts import prompts_for
from imsl.systems.prompts import PromptedConfig, Prompts


class LocalLanguageModel(ModelSystem):
    """A language model that is prompted, and never trained."""

    config: PromptedConfig
    pools = False

    @cached_property
    def prompts(self) -> Prompts:
        return prompts_for(self.config, self.corpus, replies=False)

    @property
    def longest_sequence(self) -> int:
        """The most tokens that the `encoder` may give one sequence."""
        return self.config.backbone.most_tokens

    @cached_property
    def encoder(self) -> PromptEncoder:
        return PromptEncoder(
            self.source.tokenizer,
            self.longest_sequence,
            is_chat=self.config.prompt.chat,
            is_encoder_decoder=self.source.config.is_encoder_decoder,
            chat_options=self.config.prompt.chat_options if self.config.prompt.chat else {},
        )

    def seen_rows(self, data: JobData) -> frozenset[str]:
        return super().seen_rows(data) | self.prompts.seen_rows(data)

    def check(self) -> None:
        self.check_model()
        super().check()
        self.prompts.check(self.data)

    def check_model(self) -> None:
        """Refuses a model that cannot be prompted as the config asks."""
        if head_kind(self.source.config) != "language_model":
            raise InputError(f"system={self.config.system} needs a language model, and {self.source.name} is none.")
        if self.config.prompt.chat and not self.source.tokenizer.chat_template:
            raise InputError(f"prompt.chat=true needs a chat template, and {self.source.name} has none.")

    def other_inputs(self) -> Mapping[str, Any]:
        return self.prompts.other_inputs()

    @property
    def meets_training_rows(self) -> bool:
        return super().meets_training_rows or bool(self.prompts.settings.examples)

    def notes(self) -> list[str]:
        return super().notes() + self.prompts.notes(self.data)
