# @package _global_
# Each hypothesis scored alone, at its last token, with cross-entropy over the pair.
defaults:
  - override /head: linear
  - override /loss: pair_cross_entropy
  - override /recipe: pairwise

system: gpt
backbone:
  name: ${preset.gpt}
  published: openai-community/openai-gpt
