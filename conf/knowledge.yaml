# MHKA's config, so that data and knowledge.* mean what they do in training.
defaults:
  - train
  - _self_
  - override system: mhka

output: knowledge.jsonl
