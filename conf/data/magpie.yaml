# @package _global_
# Is the idiom used figuratively or literally? docs/reference/corpora.md describes the splits.
defaults:
  - override /shape: classification

default_system: phrase # the system for this data, unless one is typed
data:
  name: magpie # its name in runs and reports
  _target_: context_probe.readers.usage.read_usage # the function that reads the corpus
  path: null # your own copy; else IMSL_DATA's, or a download
  source: ${by:scale,{paper:real, small:real, demo:demo}} # real, or demo for the embedded sample
  split_seed: 0 # decides which sentences are held out
backbone:
  max_length: 64 # the most tokens in an input; a longer sentence keeps those nearest to its idiom
