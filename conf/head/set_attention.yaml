_target_: imsl.abductive.heads.set_attention.SetAttentionHead
heads: 4
dropout: 0.1
