_target_: imsl.models.heads.set_attention.SetAttentionHead # a module that turns pooled states into scores
heads: 4 # attention heads, which must divide the backbone's width
dropout: 0.1 # the dropout rate in the head
