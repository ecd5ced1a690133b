# @package _global_
# Each hypothesis scored alone, with cross-entropy over the pair.
defaults:
  - imsl
  - _self_
  - override /head: linear
  - override /loss: pair_cross_entropy
  - override /recipe: pairwise

system: bert # its name in runs and reports
published_recipe: art_baseline # what recipe=published stands for
backbone:
  name: ${by:scale,{paper:google-bert/bert-large-uncased, other:google/bert_uncased_L-2_H-128_A-2}} # a hub id, or a folder written by save_pretrained
  published: google-bert/bert-large-uncased # the paper's model; any other is reported as a stand-in
