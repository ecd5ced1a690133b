# @package _global_
# Each hypothesis scored alone, at its last token, with cross-entropy over the pair.
defaults:
  - imsl
  - _self_
  - override /head: linear
  - override /loss: pair_cross_entropy
  - override /recipe: pairwise

system: gpt # its name in runs and reports
published_recipe: art_baseline # what recipe=published stands for
backbone:
  name: ${by:scale,{paper:openai-community/openai-gpt, other:distilbert/distilgpt2}} # a hub id, or a folder written by save_pretrained
  published: openai-community/openai-gpt # the paper's model; any other is reported as a stand-in
