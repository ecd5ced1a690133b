# @package _global_
# Any model, fine-tuned with transformers' own head: one for multiple choice, or a classifier that scores a candidate.
defaults:
  - override /loss: cross_entropy
  - override /recipe: fine_tune

system: multiple_choice # its name in runs and reports
task:
  _target_: ${by:head._target_,{None:imsl.systems.multiple_choice.MultipleChoice, other:imsl.systems.head_ranker.HeadRanker}} # the system's class; with a `head`, that takes the place of transformers' own
positive_label: null # the class of a classifier that means yes, if its name does not say so
nli:
  enabled: auto # with a `head`: add its score to that of the backbone's own NLI head; auto does if it has one
stories:
  unit: row # story trains on all its hypotheses at once, row on the file's rows
tuning:
  method: full # or top, lora or head
backbone:
  name: ${by:scale,{paper:FacebookAI/roberta-large, small:FacebookAI/roberta-base, demo:sentence-transformers/all-MiniLM-L6-v2}} # a hub id, or a folder written by save_pretrained
  published: null # it is no paper's system
  dropout: null # every dropout rate in the backbone; null keeps the model's own
