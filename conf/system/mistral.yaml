# @package _global_
# A frozen decoder under a head that is never trained, as in the paper: expect chance.
defaults:
  - mistral_ft
  - _self_

system: mistral # its name in runs and reports
trainer:
  max_epochs: 0 # passes over the training data; 0 trains nothing
