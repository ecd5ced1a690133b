# @package _global_
# An MNLI model, tuned further with its own head: neutral and contradiction together mean no.
defaults:
  - bart
  - _self_

system: bart_mnli # its name in runs and reports
task:
  _target_: imsl.systems.pretrained_classifier.PretrainedClassifier # the system's class
positive_label: null # the class that means yes, if its name does not say so
classes: null # on texts: your names for the model's classes, in its order, if it calls them otherwise
own_tokenizer: true # frame a pair as the tokenizer does; false gives a decoder a prompt around it
backbone:
  name: facebook/bart-large-mnli # a hub id, or a folder written by save_pretrained
  published: facebook/bart-large-mnli # the paper's model; any other is reported as a stand-in
