# @package _global_
# Any encoder, with a linear head on the mean state of a text's marked phrase.
defaults:
  - override /shape: classification
  - override /data: magpie
  - override /recipe: by_scale

system: phrase # its name in runs and reports
task:
  _target_: imsl.systems.phrase.PhraseClassifier # the system's class
backbone:
  name: ${by:scale,{paper:FacebookAI/roberta-large, other:sentence-transformers/all-MiniLM-L6-v2}} # a hub id, or a folder written by save_pretrained
  published: null # it is no paper's system
