# Real data at any hardware: nothing is trained, so no smaller model stands in.
defaults:
  - train
  - _self_
  - override scale: small
  - override system: probe

verb: probe # the command, which a few defaults go by
report: null # RUN/report by default
