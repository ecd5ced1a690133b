# @package _global_
# All examples have the same classes, and a system scores each of those. A data file names its shape.
defaults:
  - override /perturbation: none
shape: classification # the kind of problem
study: texts # which tables and figures a report draws
default_system: classifier # the system for this data, unless one is typed
data:
  fraction: 1.0 # the share of the training data to train on
  folds: null # cross-validate the training rows in so many folds, with a job for each
  fold: null # train only this one, from 0
  contrast_path: null # a file of rows with the same partial input and different labels
  contrast_dev_path: null # another such file, for choosing among repairs
idiom: kept # with `perturbation`, the condition of the training data; random replaces the marked phrase
rule: argmax # on pairs, with more than two classes: yes must beat each other one; under `threshold`, all of them together
frequency_path: null # a table of idiom counts for Figures 6 and 7; by default the paper's COCA counts for IMPLI, else MAGPIE's
tuning:
  dropout: 0.1 # in a new head
checkpoint:
  select: best # the weights to end with: last, or best on the validation split
