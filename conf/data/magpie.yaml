# @package _global_
# Is the idiom used figuratively or literally? docs/corpora.md describes the splits.
study: texts # names the record that gives its exhibits, and loads its models
preset:
  system: phrase # unless another is typed
backbone:
  max_length: 64 # the most tokens in an input; a longer sentence keeps those nearest to its idiom
data:
  _target_: context_probe.readers.usage.read_usage # the function that reads the corpus
  path: null # your own copy; else IMSL_DATA's, or a download
  source: ${preset.source} # real, or demo for the embedded sample
  fraction: 1.0 # the share of the training data to train on
  split_seed: 0 # decides which sentences are held out
  contrast_path: null # a file of your own, in place of the corpus's contrast set
  contrast_dev_path: null # the same for contrast_dev
