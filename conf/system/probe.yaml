# @package _global_
# What `imsl probe` runs: a model as it is, with no training.
defaults:
  - bart_mnli
  - _self_

system: probe # marks a job that trains nothing
model: ??? # a run folder, an exported model, or the hub id or folder of a classifier or a language model
preset:
  for_shape:
    choice: probe_choices # this system's file for such data
backbone:
  name: ${model} # a hub id, or a folder written by save_pretrained
  published: null # the paper's model; any other is reported as a stand-in
batch:
  evaluation_tokens: auto # by the hardware, since a probe has one scale
checkpoint:
  select: last # the weights to end with: last, or best on the validation split
  keep: false # store the trained weights in the run
trainer:
  max_epochs: 0 # passes over the training data; 0 trains nothing
