# @package _global_
# Each hypothesis scored alone, with cross-entropy over the pair.
defaults:
  - imsl
  - _self_
  - override /head: linear
  - override /loss: pair_cross_entropy
  - override /recipe: pairwise

system: roberta # its name in runs and reports
published_recipe: art_baseline # what recipe=published stands for
