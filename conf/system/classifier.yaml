# @package _global_
# Any model, fine-tuned as transformers' sequence classifier. A head that has the data's classes is kept.
defaults:
  - override /shape: classification
  - override /data: impli
  - override /recipe: fine_tune

system: classifier # its name in runs and reports
task:
  _target_: imsl.systems.pretrained_classifier.SequenceClassifier # the system's class
positive_label: null # on pairs: the model's class that means yes, if its name does not say so
classes: null # on texts: your names for the model's classes, in its order, if it calls them otherwise
own_tokenizer: true # frame a pair as the tokenizer does; false gives a decoder a prompt around it
backbone:
  name: ${by:scale,{paper:FacebookAI/roberta-large, small:FacebookAI/roberta-base, demo:sentence-transformers/all-MiniLM-L6-v2}} # a hub id, or a folder written by save_pretrained
  published: null # it is no paper's system
