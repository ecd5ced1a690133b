"""The fast path of a language model: whatever several sequences start with is computed once."""

import inspect
import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PretrainedConfig
from transformers.modeling_outputs import BaseModelOutput
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING

from imsl.fast.prefix_tree import Answered, PrefixTree
from imsl.fast.tree_attention import TREE_ATTENTION, Memory, TreePass
from imsl.models.backbone import Backbone, Execution
from imsl.models.batch import Pack
from imsl.models.likelihoods import groups_within, padded_prompts, prompts_and_answers, written_log_likelihoods

SERVED_LAYERS = {"full_attention", "sliding_attention"}


def can_share_prefixes(config: PretrainedConfig) -> bool:
    """Whether the model is an encoder-decoder, or a decoder whose tokens meet only in attention that we can replace."""
    if config.is_encoder_decoder:
        return True
    model_class = MODEL_FOR_CAUSAL_LM_MAPPING.get(type(config), None)
    if model_class is None:
        return False
    # A model without SDPA has terms in its attention that ours lacks, such as a cap on the scores.
    takes_other_attention = model_class.is_backend_compatible() and model_class._supports_sdpa
    takes_our_inputs = {"position_ids", "logits_to_keep"} <= inspect.signature(model_class.forward).parameters.keys()
    text_config = config.get_text_config()
    layers = set(getattr(text_config, "layer_types", None) or ())
    # These rotations depend on the longest position in a pass, so an earlier pass's keys would not fit a later one.
    if re.search("longrope|dynamic", str(getattr(text_config, "rope_parameters", ""))):
        return False
    return bool(takes_other_attention and takes_our_inputs and layers <= SERVED_LAYERS)


class SharedPrefixes(Execution):
    """What both kinds of model have in common, so that a job can tell this fast path from the others."""

    @staticmethod
    def of(backbone: Backbone) -> "SharedPrefixes":
        return EncodedOnce(backbone) if backbone.model.config.is_encoder_decoder else TreeDecoding(backbone)


@dataclass
class LastPath:
    """The last sequence that a decoder has read, with each attention module's keys and values for it."""

    tokens: list[int] = field(default_factory=list)
    memories: dict[nn.Module, Memory] = field(default_factory=dict)


class TreeDecoding(SharedPrefixes):
    """A decoder reads its sequences as a `PrefixTree`.

    Only one path of that is remembered from batch to batch. That is enough for the solved examples to be computed
    once in a job, and takes the same memory for any number of rows.
    """

    attention = TREE_ATTENTION

    def __init__(self, backbone: Backbone) -> None:
        super().__init__(backbone)
        self._last_paths: dict[str, LastPath] = {}

    @torch.no_grad()
    def log_likelihoods(self, pack: Pack, budget: int, table: str) -> Tensor:
        # It is taken out while it changes, so that a pass that fails leaves nothing half done.
        path = self._last_paths.pop(table, LastPath())
        tree = PrefixTree.of(_answered(pack), path.tokens)

        # Passes of equal size, since a short last one would use the processor badly.
        passes = math.ceil((len(tree.tokens) - tree.known) / budget)
        edges = np.linspace(tree.known, len(tree.tokens), passes + 1).astype(int).tolist()
        by_target = torch.zeros(len(tree.targets.nodes), device=pack.ids.device)
        for start, stop in pairwise(edges):
            wanted = np.flatnonzero((start <= tree.targets.nodes) & (tree.targets.nodes < stop))
            by_target[wanted] = self._log_probabilities(tree, start, stop, wanted, path, pack.ids.device)

        path.tokens = tree.tokens[tree.path_to(len(tree.tokens) - 1)].tolist()
        self._last_paths[table] = path
        sequences = torch.from_numpy(tree.targets.sequences).to(by_target.device)
        return by_target.new_zeros(len(pack.lengths)).index_add(0, sequences, by_target)

    def _log_probabilities(
        self, tree: PrefixTree, start: int, stop: int, wanted: np.ndarray, path: LastPath, device: torch.device
    ) -> Tensor:
        """Runs the nodes from `start` to before `stop`, and scores the `wanted` targets, which those predict."""

        def on_device(values: np.ndarray) -> Tensor:
            return torch.from_numpy(values).to(device)

        model = self.backbone.model
        predicting, row_of_target = np.unique(tree.targets.nodes[wanted] - start, return_inverse=True)
        logits = model(
            input_ids=on_device(tree.tokens[start:stop])[None],
            position_ids=on_device(tree.depths[start:stop])[None],
            logits_to_keep=on_device(predicting),
            use_cache=False,
            tree_pass=TreePass(tree, start, stop, path.memories, model.config.get_text_config(), device),
        ).logits[0]
        return logits.float().log_softmax(-1)[on_device(row_of_target), on_device(tree.targets.tokens[wanted])]


class EncodedOnce(SharedPrefixes):
    """An encoder-decoder encodes each prompt once for all its answers.

    Its encoder looks both ways, so prompts that only start alike have nothing to share.
    """

    @torch.no_grad()
    def log_likelihoods(self, pack: Pack, budget: int, table: str) -> Tensor:
        model = self.backbone.model
        prompts, answers = prompts_and_answers(pack)
        by_prompt = defaultdict(list)
        for sequence, prompt in enumerate(prompts):
            by_prompt[tuple(prompt.tolist())].append(sequence)
        siblings = list(by_prompt.values())  # for each distinct prompt, the sequences that have it

        totals = torch.zeros(len(prompts), device=pack.ids.device)
        for group in groups_within([len(prompt) for prompt in by_prompt], budget):
            ids, mask = padded_prompts([prompts[siblings[index][0]] for index in group])
            states = model.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state

            row_of: dict[int, int] = {}  # for each sequence, the row of its prompt among the states
            for row, index in enumerate(group):
                row_of |= dict.fromkeys(siblings[index], row)
            sequences = list(row_of)
            # Each answer needs a copy of its prompt's states, so these count towards the budget again.
            for part in groups_within([ids.shape[1] + len(answers[sequence]) for sequence in sequences], budget):
                chosen = [sequences[index] for index in part]
                rows = [row_of[sequence] for sequence in chosen]
                totals[chosen] = written_log_likelihoods(
                    model,
                    [answers[sequence] for sequence in chosen],
                    encoder_outputs=BaseModelOutput(states[rows]),
                    attention_mask=mask[rows],
                )
        return totals


def _answered(pack: Pack) -> list[Answered]:
    answer_lengths = pack.sum(pack.token_type_ids).tolist()
    sequences = []
    for ids, answer_length in zip(pack.ids.cpu().split(pack.lengths), answer_lengths, strict=True):
        sequences.append(Answered(ids.tolist(), len(ids) - answer_length))
    return sequences
