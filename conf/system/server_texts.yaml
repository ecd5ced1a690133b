# @package _global_
# system=server on pairs, narratives and texts.
defaults:
  - server
  - _self_
  - override /study: context
  - override /data: impli
  - override /perturbation: none

task:
  _target_: context_probe.systems.prompted.PairServerTask # the class that builds the data and the model
