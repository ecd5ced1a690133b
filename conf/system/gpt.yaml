# @package _global_
# Each hypothesis scored alone, at its last token, with cross-entropy over the pair.
defaults:
  - override /head: linear
  - override /loss: pair_cross_entropy
  - override /recipe: pairwise

system: gpt # its name in runs and reports
backbone:
  name: ${preset.gpt} # a hub id, or a folder written by save_pretrained
  published: openai-community/openai-gpt # the paper's model; any other is reported as a stand-in
preset:
  published_recipe: art_baseline # what recipe=published stands for
