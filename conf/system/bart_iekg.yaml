# @package _global_
# Zeng et al. 2023: knowledge injection, then a new head.
defaults:
  - bart
  - _self_

system: bart_iekg
task:
  _target_: context_probe.systems.injected.InjectedTask
injection:
  task:
    _target_: context_probe.stages.injection.InjectionTask
  data:
    name: iekg
    _target_: context_probe.stages.sources.read_graph
    path: null # IEKG's records; without them, a stand-in graph
    source: ${preset.source}
    encoding: utf-8-sig
    beside_path: null
  lr: 1.0e-5
  batch_size: 16
  epochs: ${oc.select:preset.epochs,3}
  max_length: 128
  seed: 0
