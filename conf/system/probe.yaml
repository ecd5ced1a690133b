# @package _global_
# What `imsl probe` runs: a model as it is. A run or an export brings its own system, in place of the one named here.
defaults:
  - override /data: impli

system: probe # marks a job that trains nothing
task:
  _target_: ${by:shape,{open:imsl.systems.extractive.Extractive, choice:imsl.systems.multiple_choice.MultipleChoice, classification:imsl.systems.pretrained_classifier.PretrainedClassifier}} # the system's class
model: ??? # a run folder, an exported model, or the hub id or folder of a classifier or a language model
positive_label: null # the model's class that means yes, if its name does not say so
classes: null # on texts: your names for the model's classes, in its order, if it calls them otherwise
own_tokenizer: true # frame a pair as the tokenizer does
seed: ${by:shape,{classification:42, choice:0}} # of the conditions; 42 is the context paper's
backbone:
  name: ${model} # a hub id, or a folder written by save_pretrained
  published: null # it is no paper's system
batch:
  evaluation_tokens: auto # by the hardware, since a probe has one scale
checkpoint:
  keep: false # store the weights in the run
trainer:
  max_epochs: 0 # it trains nothing
