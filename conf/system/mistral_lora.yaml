# @package _global_
# Beyond the paper: LoRA teaches the decoder to give the right answer word.
defaults:
  - mistral_ft
  - _self_

system: mistral_lora
task:
  _target_: context_probe.systems.likelihood.LikelihoodTask
answers: ["no", "yes"]
tuning:
  method: lora
optimizer:
  lr: 1.0e-4
