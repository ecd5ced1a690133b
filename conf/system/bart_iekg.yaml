# @package _global_
# Zeng et al. 2023: knowledge injection, then a new head.
defaults:
  - bart
  - _self_

system: bart_iekg # its name in runs and reports
task:
  _target_: context_probe.systems.injected.InjectedClassifier # the system's class
injection:
  task:
    _target_: context_probe.stages.injection.InjectionStage # the system's class
  data:
    name: iekg # its name in runs and reports
    _target_: context_probe.stages.sources.read_graph # the function that reads the corpus
    path: null # your own copy of IEKG's records
    graph: ${by:scale,{paper:iekg, other:stand_in}} # without a path: iekg downloads the real one, and stand_in builds a small one
    source: ${by:scale,{paper:real, small:real, demo:demo}} # real, or demo for the embedded sample
    encoding: utf-8-sig # of text files, such as cp1252 or utf-16
    beside_path: null # filled in from data.path, next to which other corpora are looked for
  lr: 1.0e-5 # this stage's constant learning rate
  batch_size: 16 # examples in a step
  epochs: ${by:scale,{paper:3, other:1}} # passes over its data
  max_length: 128 # the most tokens in an input
  seed: 0 # its own, so that every seed of the classifier shares it
