_target_: imsl.abductive.heads.knowledge_attention.KnowledgeAttentionHead
layers: 3
heads: 4
steps: 4
dropout: 0.1
