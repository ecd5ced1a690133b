# @package _global_
# Beyond the paper: no training, and the answer is the likelier of two words.
defaults:
  - mistral_ft
  - _self_

system: mistral_likelihood
task:
  _target_: context_probe.systems.likelihood.LikelihoodTask
answers: ["no", "yes"]
trainer:
  max_epochs: 0
