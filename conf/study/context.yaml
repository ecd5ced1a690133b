# @package _global_
# What every system on idioms starts from.
study: context # names the record that gives its exhibits, and loads its models
task:
  _target_: context_probe.task.ContextTask # the class that builds the data and the model
idiom: kept # with `perturbation`, the condition of the training data
conditions: null # those to evaluate under, such as [remove,shuffle]; the paper's grid by default
rule: argmax # with more than two classes, yes must beat each other one; under `threshold`, all of them together
frequency_path: null # a table of idiom counts for Figures 6 and 7; by default the paper's COCA counts for IMPLI, else MAGPIE's
backbone:
  name: ${preset.bart} # a hub id, or a folder written by save_pretrained
  published: facebook/bart-large # the paper's model; any other is reported as a stand-in
tuning:
  dropout: 0.1 # in a new head
checkpoint:
  select: best # the weights to end with: last, or best on the validation split
