# @package _global_
defaults:
  - override /shape: classification

study: context # which tables and figures a report draws
data:
  name: fnb # its name in runs and reports
  _target_: context_probe.readers.fnb.read_fnb # the function that reads the corpus
  path: null # your own copy; else IMSL_DATA's, or a download
  source: ${by:scale,{paper:real, small:real, demo:demo}} # real, or demo for the embedded sample
  protocol: ${by:verb,{reproduce:paper, other:corrected}} # corrected mends the paper's leaks and spans; `imsl reproduce` keeps them, with paper
  validation_share: 0.05 # of the training data, held out for choosing recipes and checkpoints
  split_seed: 0 # decides which rows are held out
  span_overrides: null # a file that corrects the spans of single examples
  test_labels: null # a file with the test answers, if you have them
backbone:
  max_length: 256 # the most tokens in an input
