# @package _global_
# Any encoder, with a linear head on the mean state of a text's marked phrase.
defaults:
  - override /study: context
  - override /data: magpie
  - override /perturbation: none
  - override /head: null
  - override /loss: null
  - override /recipe: by_scale

system: phrase # its name in runs and reports
task:
  _target_: context_probe.systems.phrase.PhraseTask # the class that builds the data and the model
backbone:
  name: ${preset.encoder} # a hub id, or a folder written by save_pretrained
  published: null # it is no paper's system
