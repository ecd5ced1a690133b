# @package _global_
# What `imsl probe` runs: a model as it is, with no training.
defaults:
  - bart_mnli
  - _self_

system: probe
model: ??? # a run folder, an exported model, or the hub id or folder of a sequence classifier
trust_code: false
backbone:
  name: ${model}
  published: null
batch:
  evaluation_tokens: auto # by the hardware, since a probe has one scale
checkpoint:
  select: last
  keep: false
trainer:
  max_epochs: 0
