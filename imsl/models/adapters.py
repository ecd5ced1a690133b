"""A PEFT adapter as a model of its own: its base model, with the adapter merged in."""

from pathlib import Path
from typing import Any

from peft import PeftConfig, get_peft_model, load_peft_weights, set_peft_model_state_dict
from transformers import PretrainedConfig, PreTrainedModel
from transformers.utils import find_adapter_config_file

from imsl.data.files import cache_reads
from imsl.errors import InputError

ARCHITECTURES = {"SEQ_CLS": "ForSequenceClassification", "CAUSAL_LM": "ForCausalLM"}


class Adapter:
    def __init__(self, name: str, revision: str | None) -> None:
        self.name, self.revision = name, revision
        self.settings = PeftConfig.from_pretrained(name, revision=revision)
        if self.settings.is_prompt_learning:
            raise InputError(f"{name} is a prompt-tuning adapter. Only one that merges into its base, as LoRA, loads.")
        base, commit = self.settings.base_model_name_or_path, self.settings.revision
        if not base:
            raise InputError(
                f"{name} does not name its base model. Set base_model_name_or_path in adapter_config.json."
            )
        self.base = f"{base}@{commit}" if commit and not Path(base).is_dir() else base

    def weights(self) -> dict[str, Any]:
        return load_peft_weights(self.name, "cpu", revision=self.revision)

    def adapt(self, config: PretrainedConfig) -> None:
        """Makes the base's config that of the adapted model. PEFT stores a new head, but not how large it is."""
        task = getattr(self.settings.task_type, "value", self.settings.task_type)
        if (ending := ARCHITECTURES.get(task)) and not (config.architectures or [""])[0].endswith(ending):
            config.architectures = [f"Peft{ending}"]
        if task == "SEQ_CLS":
            outputs = ("classifier.weight", "out_proj.weight", "score.weight")
            if sizes := [len(weight) for key, weight in self.weights().items() if key.endswith(outputs)]:
                config.num_labels = sizes[-1]

    def merged(self, base: PreTrainedModel) -> tuple[PreTrainedModel, set[str]]:
        """The adapted model, and the names of those of its weights that the adapter replaces."""
        model, weights = get_peft_model(base, self.settings), self.weights()
        try:
            found = set_peft_model_state_dict(model, dict(weights))
            strays = [*found.unexpected_keys, *(key for key in found.missing_keys if ".default" in key)]
        except (KeyError, RuntimeError) as error:
            strays = [" ".join(str(error).split())[:200]]
        if strays:
            raise InputError(f"The adapter {self.name} does not fit its base {self.base}: see {strays[0]}.")
        return model.merge_and_unload(), {key.removeprefix("base_model.model.") for key in weights}


@cache_reads
def find_adapter(name: str, revision: str | None) -> Adapter | None:
    return Adapter(name, revision) if find_adapter_config_file(name, revision=revision) else None
