# @package _global_
# MNLI first, then knowledge injection, then a new head.
defaults:
  - bart_iekg
  - _self_

system: bart_mnli_iekg
backbone:
  name: facebook/bart-large-mnli
  published: facebook/bart-large-mnli
