# @package _global_
# system=probe on stories and choices.
defaults:
  - multiple_choice
  - _self_

system: probe # marks a job that trains nothing
model: ??? # a run folder, an exported model, or the hub id or folder of a model with a head
backbone:
  name: ${model} # a hub id, or a folder written by save_pretrained
batch:
  evaluation_tokens: auto # by the hardware, since a probe has one scale
checkpoint:
  select: last # the weights to end with: last, or best on the validation split
  keep: false # store the trained weights in the run
trainer:
  max_epochs: 0 # passes over the training data; 0 trains nothing
