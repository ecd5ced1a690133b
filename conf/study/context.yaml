# @package _global_
# What every system on idioms starts from.
study: context
task:
  _target_: context_probe.task.ContextTask
idiom: kept # with `perturbation`, the condition of the training data
conditions: null # those to evaluate under, such as [remove,shuffle]; the paper's grid by default
frequency_path: null # a table of idiom counts for Figures 6 and 7; MAGPIE's counts by default
backbone:
  name: ${preset.bart}
  published: facebook/bart-large
  max_length: 256
tuning:
  dropout: 0.1 # in a new head
checkpoint:
  select: best
