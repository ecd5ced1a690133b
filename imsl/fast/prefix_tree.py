"""Sequences as a tree of tokens, in which a start that several share occurs once.

The solved examples are the trunk, each question is a branch, and each of its options is a twig. The nodes are
numbered depth first. So a node's descendants follow it without a gap, and all the ancestors that a stretch of nodes
has outside itself are those of its first node.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from imsl.data.prefix_table import common_start


class Answered(NamedTuple):
    """The tokens of a prompt and its answer, and how many of them are the prompt's."""

    tokens: list[int]
    prompt_length: int


class Targets(NamedTuple):
    """The tokens to score. Each has the node that predicts it, and the number of the sequence that it is part of."""

    nodes: np.ndarray
    tokens: np.ndarray
    sequences: np.ndarray


@dataclass(frozen=True)
class PrefixTree:
    """The tokens that a decoder must read in order to score some answers.

    Args:
        tokens: Of each node.
        depths: Each node's position in its sequences, from 0.
        ends: For each node, the number of the first later node that does not descend from it.
        known: How many of the first nodes have been computed before. They form one path from the root.
        targets: The answers' tokens.

    >>> tree = PrefixTree.of([Answered([5, 6, 7, 8], 2), Answered([5, 6, 9, 8], 2)])
    >>> tree.tokens.tolist(), tree.ancestors(3).tolist()
    ([5, 6, 7, 9], [0, 1])
    """

    tokens: np.ndarray
    depths: np.ndarray
    ends: np.ndarray
    known: int
    targets: Targets

    @classmethod
    def of(cls, sequences: Sequence[Answered], computed: Sequence[int] = ()) -> "PrefixTree":
        """`computed` is a sequence that the model has read before, and whose start may serve again."""
        order = sorted(range(len(sequences)), key=lambda number: sequences[number].tokens)
        # A node that predicts an answer's token must be computed now, since its logits have not been kept.
        reusable = min(sequence.prompt_length for sequence in sequences) - 1
        known = common_start(computed[:reusable], sequences[order[0]].tokens)

        tokens = list(computed[:known])
        depths = list(range(known))
        ends: dict[int, int] = {}
        path = list(range(known))  # the nodes from the root to the newest one
        path_tokens = list(tokens)
        target_nodes: list[int] = []
        target_tokens: list[int] = []
        target_sequences: list[int] = []

        for number in order:
            sequence = sequences[number]
            read = sequence.tokens[:-1]  # nothing is predicted from the last token
            shared = common_start(path_tokens, read)
            if shared < len(read):
                for node in path[shared:]:
                    ends[node] = len(tokens)
                path[shared:] = range(len(tokens), len(tokens) + len(read) - shared)
                path_tokens = read
                tokens += read[shared:]
                depths += range(shared, len(read))

            answer = sequence.tokens[sequence.prompt_length :]
            target_nodes += path[sequence.prompt_length - 1 : len(read)]
            target_tokens += answer
            target_sequences += [number] * len(answer)

        all_ends = [ends.get(node, len(tokens)) for node in range(len(tokens))]
        targets = Targets(np.array(target_nodes), np.array(target_tokens), np.array(target_sequences))
        return cls(np.array(tokens), np.array(depths), np.array(all_ends), known, targets)

    def ancestors(self, node: int) -> np.ndarray:
        """The nodes from the root down to that node's parent."""
        return np.flatnonzero(self.ends[:node] > node)

    def path_to(self, node: int) -> np.ndarray:
        """The nodes from the root down to that node itself."""
        return np.append(self.ancestors(node), node)

    def visible(self, queries: np.ndarray, keys: np.ndarray, window: int | None) -> np.ndarray:
        """[queries, keys]: whether a node may attend to another. It sees itself, and its ancestors within `window`."""
        rows = queries[:, None]
        is_visible = (keys <= rows) & (rows < self.ends[keys])
        if window:
            is_visible &= self.depths[rows] - self.depths[keys] < window
        return is_visible
