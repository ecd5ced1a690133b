# @package _global_
# system=likelihood on pairs, narratives and texts.
defaults:
  - likelihood
  - _self_
  - override /study: context
  - override /data: impli
  - override /perturbation: none

task:
  _target_: context_probe.systems.prompted.PairLikelihoodTask # the class that builds the data and the model
