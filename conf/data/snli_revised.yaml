# @package _global_
# Part of SNLI, with premises that were edited to change the label. docs/reference/corpora.md describes the splits.
defaults:
  - override /shape: classification

data:
  name: snli_revised # its name in runs and reports
  _target_: context_probe.readers.snli.read_revised_snli # the function that reads the corpus
  path: null # your own copy; else IMSL_DATA's, or a download
  source: ${by:scale,{paper:real, small:real, demo:demo}} # real, or demo for the embedded sample
backbone:
  max_length: 256 # the most tokens in an input
