_target_: imsl.abductive.knowledge.attention.KnowledgeAttentionHead # a module that turns pooled states into scores
layers: 3 # of the encoder that reads the inferences
heads: 4 # attention heads, which must divide the backbone's width
steps: 4 # how often the reasoning cell is applied
dropout: 0.1 # the dropout rate in the head
