# @package _global_
# Zhu et al. 2020: graded hypotheses and a ranking loss.
defaults:
  - imsl
  - _self_
  - override /head: linear
  - override /loss: list_net
  - override /recipe: l2r2

system: l2r2 # its name in runs and reports
published_recipe: null # its own recipe is the published one
