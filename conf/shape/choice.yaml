# @package _global_
# Each example has its own candidates, and a system scores each of them. A data file names its shape.
shape: choice # the kind of problem
study: choices # which tables and figures a report draws
default_system: ranker # the system for this data, unless one is typed
data:
  fraction: 1.0 # the share of the training data to train on
  folds: null # cross-validate the training rows in so many folds, with a job for each
  fold: null # train only this one, from 0
  contrast_path: null # a file of rows with the same partial input and different labels
  contrast_dev_path: null # another such file, for choosing among repairs
stories: # training rows with the same id and the same context are one story
  unit: story # story trains on all its candidates at once, row on the file's rows
  max_hypotheses: 22 # the most candidates of one story in one step
  max_stories: null # to train on, the same ones for every seed; null is all
  max_rows: null # of each of those stories; null is all
  encoding: question # of the input: the context and a candidate as the tokenizer's own pair, or a `story`'s three texts
  truncate: longest # which of a story's texts are cut first: the longest, or the hypothesis
