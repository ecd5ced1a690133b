# Real data at any hardware: nothing is trained, so no smaller model stands in.
defaults:
  - train
  - _self_
  - override scale: small
  - override system: probe

report: null # RUN/report by default
