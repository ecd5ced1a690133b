from torch import Tensor, nn

from imsl.config.types import Count, Share, checked
from imsl.fast.attention import attend
from imsl.models.batch import Pack
from imsl.models.heads.linear import LinearHead
from imsl.models.heads.set_attention import require_heads


class AttentionBlock(nn.Module):
    """`p = LN(x + Attention(x, memory))`, then `LN(p + FFN(p))`, on packed sequences."""

    def __init__(self, width: int, heads: int, dropout: float, causal: bool) -> None:
        super().__init__()
        self.heads = heads
        self.causal = causal
        self.query = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.mix = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)  # softmax would cancel a bias
        self.feed_forward = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
        self.attention_norm = nn.LayerNorm(width)
        self.output_norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def keys_and_values(self, memory: Tensor) -> tuple[Tensor, Tensor]:
        return self._split(self.key(memory)), self._split(self.value(memory))

    def forward(self, states: Tensor, pack: Pack, memory: tuple[Tensor, Tensor], memory_pack: Pack) -> Tensor:
        read = attend(self._split(self.query(states)), *memory, pack, memory_pack, causal=self.causal)
        states = self.attention_norm(states + self.dropout(self.mix(read.flatten(1))))
        return self.output_norm(states + self.dropout(self.feed_forward(states)))

    def _split(self, states: Tensor) -> Tensor:
        return states.unflatten(1, (self.heads, -1))


class KnowledgeAttentionHead(LinearHead):
    """MHKA (Paul and Frank 2020): a causal encoder reads the inferences, and one reasoning cell, applied
    `steps` times, refines the backbone's token states with them. The pooled states get a linear score.

    Args:
        hidden_size: The backbone's width.
        vocabulary_size: Of the backbone's tokenizer.
        max_tokens: Of one hypothesis's inferences.
        layers: Of the encoder.
        heads: Attention heads, which must divide the width.
        steps: How often the cell is applied.
        dropout: The dropout rate.

    >>> import torch
    >>> head = KnowledgeAttentionHead(8, vocabulary_size=10, max_tokens=16)
    >>> head(torch.zeros(2, 3, 8), torch.ones(2, 3, dtype=torch.bool)).shape
    torch.Size([2, 3])
    """

    @checked("head")
    def __init__(
        self,
        hidden_size: int,
        vocabulary_size: int,
        max_tokens: int,
        layers: Count = 3,
        heads: Count = 4,
        steps: Count = 4,
        dropout: Share = 0.1,
    ) -> None:
        super().__init__(hidden_size, dropout, bias=False)
        require_heads(heads, hidden_size)
        self.steps = steps
        self.words = nn.Embedding(vocabulary_size, hidden_size)
        self.places = nn.Embedding(max_tokens, hidden_size)
        for embedding in (self.words, self.places):
            nn.init.normal_(embedding.weight, std=0.02)
        self.encoder = nn.ModuleList(AttentionBlock(hidden_size, heads, dropout, causal=True) for _ in range(layers))
        self.cell = AttentionBlock(hidden_size, heads, dropout, causal=False)

    def reason(self, states: Tensor, text: Pack, knowledge: Pack) -> Tensor:
        facts = self.dropout(self.words(knowledge.ids) + self.places(knowledge.positions))
        for block in self.encoder:
            assert isinstance(block, AttentionBlock)
            facts = block(facts, knowledge, block.keys_and_values(facts), knowledge)
        memory = self.cell.keys_and_values(facts)
        for _ in range(self.steps):
            states = self.cell(states, text, memory, knowledge)
        return states
