# Real data at any hardware: nothing is trained, so no smaller model stands in.
defaults:
  - train
  - _self_
  - override scale: small
  - override system: probe

preset:
  conditions: null # a language model too is probed under all the usual ones
report: null # RUN/report by default
