# @package _global_
# Any model, fine-tuned as transformers' sequence classifier. A head that has the data's classes is kept.
defaults:
  - override /study: context
  - override /data: impli
  - override /perturbation: none
  - override /head: null
  - override /loss: null
  - override /recipe: fine_tune

system: classifier # its name in runs and reports
task:
  _target_: context_probe.systems.pretrained_head.ClassifierTask # the class that builds the data and the model
positive_label: null # on pairs: the model's class that means yes, if its name does not say so
classes: null # on texts: your names for the model's classes, in its order, if it calls them otherwise
own_tokenizer: true # frame a pair as the tokenizer does; false gives a decoder a prompt around it
backbone:
  name: ${preset.classifier} # a hub id, or a folder written by save_pretrained
  published: null # it is no paper's system
