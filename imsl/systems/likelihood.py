"""A language model that answers with the option whose text it finds likeliest after the prompt."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Annotated, Any

from torch import Tensor

from imsl.config.schema import JobConfig
from imsl.config.types import Location, ReadIf
from imsl.data.examples import Example, Output
from imsl.data.prefix_table import PrefixTable
from imsl.data.tokens import TokenTable
from imsl.errors import InputError
from imsl.fast.shared_prefixes import SharedPrefixes, can_share_prefixes
from imsl.models.backbone import Backbone, Execution
from imsl.models.batch import TEXT, Batch, Item
from imsl.models.logits import keep_logits_in_float32
from imsl.models.pretrained import language_model_class
from imsl.prompting.metrics import language_model_metrics
from imsl.prompting.prompt import Prompt
from imsl.prompting.scores import Normalisation, OptionLikelihood, likelihood_output
from imsl.prompting.templates import PromptConfig
from imsl.systems.language_model import LocalLanguageModel
from imsl.systems.prompts import BY_LIKELIHOOD, NEEDS_CLASSES, ONLY_IN_CHAT, PromptedConfig
from imsl.training.datamodule import EncodedData
from imsl.training.module import SystemModule
from imsl.training.repairs import TrainingExample

AFTER_CUE = "after_cue"  # the table that PMI needs: the same answers, after nothing but their cue


class LikelihoodConfig(PromptedConfig):
    """conf/system/likelihood.yaml says what each key means."""

    normalise: Normalisation = "none"
    init: Annotated[Location, ReadIf(lambda system: False, "a run is no language model")] = None
    prompt: Annotated[PromptConfig, NEEDS_CLASSES, *BY_LIKELIHOOD, ONLY_IN_CHAT]


class LikelihoodScorer(SystemModule):
    """An item has a sequence for each rotation and option, whose `token_type_ids` are 1 on the answer's tokens.

    Its targets are the numbers of those rotations.
    """

    reads = "logits"

    def __init__(self, backbone: Backbone, config: JobConfig, normalise: str, has_classes: bool) -> None:
        super().__init__(backbone, config)
        self.normalise = normalise
        self.has_classes = has_classes
        self.measure_with(partial(language_model_metrics, has_classes=has_classes))
        # Here, so that the plain path which a trial compares with has it too.
        keep_logits_in_float32(backbone.model, backbone.model.get_output_embeddings())

    def forward(self, batch: Batch, table: str = TEXT) -> Tensor:
        """The log-likelihood of each sequence's answer, [examples, sequences]."""
        budget = int(self.config.batch.evaluation_tokens)
        return self.backbone.execution.log_likelihoods(batch.packs[table], budget, table)[batch.sequence_index]

    def batch_loss(self, batch: Batch) -> Tensor:
        raise InputError("system=likelihood only evaluates. To train a language model, use system=classifier.")

    def score(self, batch: Batch) -> list[Output]:
        totals = self(batch).tolist()
        token_counts = batch.text.sum(batch.text.token_type_ids)[batch.sequence_index].tolist()
        after_cue = self(batch, AFTER_CUE).tolist() if AFTER_CUE in batch.packs else None

        outputs = []
        for example, item in enumerate(batch.items):
            rotations: dict[float, list[OptionLikelihood]] = {}
            for sequence, rotation in enumerate(item.targets):
                option = OptionLikelihood(
                    total=totals[example][sequence],
                    tokens=token_counts[example][sequence],
                    characters=item.characters[sequence],
                    key=item.rows[sequence],
                    after_cue=after_cue[example][sequence] if after_cue else None,
                )
                rotations.setdefault(rotation, []).append(option)
            outputs.append(likelihood_output(list(rotations.values()), self.normalise, self.has_classes))
        return outputs


class Likelihood(LocalLanguageModel):
    """`system=likelihood`: a language model that is not trained, and whose answer is its likeliest option."""

    config: LikelihoodConfig
    # Earlier results lack the scores by characters, and have other tokens where a prompt ends in white space.
    results_version = 3

    @property
    def normalise(self) -> str:
        return self.prompts.normalisation(self.config.normalise)

    def encode(self, training: Sequence[TrainingExample]) -> EncodedData:
        return self._encode_splits(self.data.evaluation)

    def encode_new(self, examples: Sequence[Example]) -> tuple[Mapping[str, TokenTable], Sequence[Item]]:
        encoded = self._encode_splits({"new": examples})
        return encoded.tables, encoded.evaluation["new"]

    def _encode_splits(self, splits: Mapping[str, Sequence[Example]]) -> EncodedData:
        """The examples as tokens. A prompt that several of them share is there once."""
        rotations = {}
        for name, examples in splits.items():
            rotations[name] = [self.prompts.rotations_of(example) for example in examples]
        of_all_examples = chain(*rotations.values())
        rows_of = _table_rows(chain.from_iterable(of_all_examples))

        evaluation = {}
        for name, by_example in rotations.items():
            evaluation[name] = [_item(prompts, rows_of) for prompts in by_example]
        tables = {TEXT: PrefixTable.of(self.encoder(rows_of))}
        if self.normalise == "pmi":
            cue = self.prompts.prompter.cue
            tables[AFTER_CUE] = PrefixTable.of(self.encoder(prompt.after_cue(cue) for prompt in rows_of))
        return EncodedData(tables, [], evaluation)

    def build_module(self) -> LikelihoodScorer:
        model = self.source.load(auto_class=language_model_class(self.source.config))
        return LikelihoodScorer(self.wrap(model), self.config, self.normalise, bool(self.classes))

    def execution(self, packed_is_slow: bool) -> str:
        """Here `packed` means that shared prefixes are computed once, which pays on any hardware."""
        is_served = can_share_prefixes(self.source.config)
        if self.config.execution == "packed" and not is_served:
            raise InputError(f"execution=packed cannot share the prefixes of {self.source.name}. Use execution=auto.")
        return "packed" if is_served and self.config.execution != "padded" else "padded"

    def packed_execution(self, backbone: Backbone) -> Execution:
        return SharedPrefixes.of(backbone)

    def keys_to_store(self, typed: Collection[str]) -> dict[str, Any]:
        return super().keys_to_store(typed) | {"normalise": self.normalise}

    def shown_prompt(self) -> Mapping[str, Any]:
        continuations = self.encoder.continuations(self.prompts.first_prompt(self.data))
        return self.prompts.shown_for_likelihood(continuations, self.normalise)


def _table_rows(prompts: Iterable[Prompt]) -> dict[Prompt, list[int]]:
    """For each distinct prompt, the rows of its answers in a table that has them all in the order of this dict.

    The prompts are sorted, so that those which start alike are neighbours.
    """
    rows_of: dict[Prompt, list[int]] = {}
    first_row = 0
    for prompt in sorted(set(prompts)):
        # Equal options share a row, or rounding would decide between them.
        row_of: dict[Prompt, int] = {}
        places = range(len(prompt.answers))
        rows_of[prompt] = [row_of.setdefault(prompt.for_option(place), first_row + place) for place in places]
        first_row += len(places)
    return rows_of


def _item(rotations: Sequence[Prompt], rows_of: Mapping[Prompt, Sequence[int]]) -> Item:
    """An example's item, whose targets say which rotation each of its sequences belongs to."""
    rows: list[int] = []
    numbers: list[int] = []
    characters: list[int] = []
    for number, prompt in enumerate(rotations):
        rows += rows_of[prompt]
        numbers += [number] * len(prompt.answers)
        characters += prompt.lengths
    return Item(tuple(rows), tuple(numbers), characters=tuple(characters))
