# @package _global_
# Zeng and Bhat 2023: an idiom adapter in a frozen BART. As in Cheng and Bhat's code, it is trained on with the head.
defaults:
  - bart
  - _self_

system: pier # its name in runs and reports
task:
  _target_: context_probe.systems.pier.PierClassifier # the system's class
backbone:
  name: facebook/bart-base # a hub id, or a folder written by save_pretrained
  published: facebook/bart-base # the paper's model; any other is reported as a stand-in
tuning:
  method: head # full, top, lora or head
pier:
  use_fusion: ${typed:pier.fusion} # also train the fusion stage; false unless you set one of its keys
  train_adapter: true # with the head; false freezes it
  reduction: 16 # the backbone's width over the adapter's
  definition_encoder: sentence-transformers/all-mpnet-base-v2 # embeds the definitions; as wide as the backbone
  data:
    name: magpie # its name in runs and reports
    _target_: context_probe.stages.sources.read_defined_sentences # the function that reads the corpus
    path: null # your own copy; else IMSL_DATA's, or a download
    source: ${by:scale,{paper:real, small:real, demo:demo}} # real, or demo for the embedded sample
    beside_path: null # filled in from data.path, next to which other corpora are looked for
  adapter:
    task:
      _target_: context_probe.stages.pier.AdapterStage # the system's class
    data: ${pier.data} # the same sentences as above
    lr: 1.0e-5 # this stage's constant learning rate
    batch_size: 16 # examples in a step
    epochs: ${by:scale,{paper:30, other:1}} # passes over its data
    max_length: 128 # the most tokens in an input
    seed: 0 # its own, so that every seed of the classifier shares it
  fusion:
    task:
      _target_: context_probe.stages.pier.FusionStage # the system's class
    data: ${pier.data} # the same sentences as above
    lr: 1.0e-5 # this stage's constant learning rate
    batch_size: 16 # examples in a step
    epochs: ${by:scale,{paper:30, other:1}} # passes over its data
    max_length: 128 # the most tokens in an input
    seed: 0 # its own, so that every seed of the classifier shares it
