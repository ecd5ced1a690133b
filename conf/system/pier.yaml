# @package _global_
# Zeng and Bhat 2023: an idiom adapter and its fusion in a frozen BART, under a new head.
defaults:
  - bart
  - _self_

system: pier
task:
  _target_: context_probe.systems.pier.PierTask
backbone:
  name: facebook/bart-base
  published: facebook/bart-base
tuning:
  method: head
pier:
  use_fusion: true
  reduction: 16
  definition_encoder: sentence-transformers/all-mpnet-base-v2
  data:
    name: magpie
    _target_: context_probe.stages.sources.read_defined_sentences
    path: null
    source: ${preset.source}
    beside_path: null
  adapter:
    task:
      _target_: context_probe.stages.pier.AdapterTask
    data: ${pier.data}
    lr: 1.0e-5
    batch_size: 16
    epochs: ${oc.select:preset.epochs,30}
    max_length: 128
    seed: 0
  fusion:
    task:
      _target_: context_probe.stages.pier.FusionTask
    data: ${pier.data}
    lr: 1.0e-5
    batch_size: 16
    epochs: ${oc.select:preset.epochs,30}
    max_length: 128
    seed: 0
