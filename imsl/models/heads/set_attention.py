from torch import Tensor, nn

from imsl.config.types import Count, Share, checked
from imsl.errors import InputError
from imsl.models.heads.linear import LinearHead


def require_heads(heads: int, hidden_size: int) -> None:
    if hidden_size % heads:
        raise InputError(f"head.heads={heads} must divide the backbone's width, {hidden_size}.")


class SetAttentionHead(nn.Module):
    """One transformer layer across a story's hypotheses. It has no positions, so their order cannot matter.

    Args:
        hidden_size: The backbone's width.
        heads: Attention heads, which must divide the width.
        dropout: The dropout rate.

    >>> import torch
    >>> SetAttentionHead(8)(torch.zeros(2, 3, 8), torch.ones(2, 3, dtype=torch.bool)).shape
    torch.Size([2, 3])
    """

    @checked("head")
    def __init__(self, hidden_size: int, heads: Count = 4, dropout: Share = 0.1) -> None:
        super().__init__()
        require_heads(heads, hidden_size)
        self.output = LinearHead(hidden_size, dropout)
        self.layer = nn.TransformerEncoderLayer(
            hidden_size, heads, 2 * hidden_size, dropout, "gelu", batch_first=True, norm_first=True
        )

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return self.output(self.layer(vectors, src_key_padding_mask=~mask), mask)
