# @package _global_
# Beyond the paper: LoRA teaches the decoder to give the right answer word.
defaults:
  - mistral_ft
  - _self_

system: mistral_lora # its name in runs and reports
task:
  _target_: context_probe.systems.answer_words.AnswerWords # the system's class
answers: ["no", "yes"] # the words for no and for yes, of one token each
tuning:
  method: lora # full, top, lora or head
optimizer:
  lr: 1.0e-4 # the peak learning rate of pretrained weights
