# @package _global_
# Part of SNLI, with premises that were edited to change the label. docs/corpora.md describes the splits.
study: texts # names the record that gives its exhibits, and loads its models
backbone:
  max_length: 256 # the most tokens in an input
data:
  _target_: context_probe.readers.snli.read_revised_snli # the function that reads the corpus
  path: null # your own copy; else IMSL_DATA's, or a download
  source: ${preset.source} # real, or demo for the embedded sample
  fraction: 1.0 # the share of the training data to train on
  contrast_path: null # a file of your own, in place of the corpus's contrast set
  contrast_dev_path: null # the same for contrast_dev
