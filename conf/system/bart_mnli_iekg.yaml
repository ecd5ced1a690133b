# @package _global_
# MNLI first, then knowledge injection, then a new head.
defaults:
  - bart_iekg
  - _self_

system: bart_mnli_iekg # its name in runs and reports
backbone:
  name: facebook/bart-large-mnli # a hub id, or a folder written by save_pretrained
  published: facebook/bart-large-mnli # the paper's model; any other is reported as a stand-in
