# @package _global_
# BART with a new two-way head. The other systems of the context study build on this one.
defaults:
  - override /shape: classification
  - override /data: impli
  - override /recipe: context

system: bart # its name in runs and reports
task:
  _target_: imsl.systems.classifier.Classifier # the system's class
backbone:
  name: ${by:scale,{paper:facebook/bart-large, other:facebook/bart-base}} # a hub id, or a folder written by save_pretrained
  published: facebook/bart-large # the paper's model; any other is reported as a stand-in
