# @package _global_
# An MNLI model, tuned further with its own head: neutral and contradiction together mean no.
defaults:
  - bart
  - _self_

system: bart_mnli
task:
  _target_: context_probe.systems.pretrained_head.PretrainedHeadTask
positive_label: null # the class that means yes, if its name does not say so
backbone:
  name: facebook/bart-large-mnli
  published: facebook/bart-large-mnli
