# @package _global_
# Beyond the paper: no training, and the answer is the likelier of two words.
defaults:
  - mistral_ft
  - _self_

system: mistral_likelihood # its name in runs and reports
task:
  _target_: context_probe.systems.answer_words.AnswerWords # the system's class
answers: ["no", "yes"] # the words for no and for yes, of one token each
trainer:
  max_epochs: 0 # passes over the training data; 0 trains nothing
