# @package _global_
# BART with a new two-way head. The other systems of the context study build on this one.
defaults:
  - override /study: context
  - override /data: impli
  - override /perturbation: none
  - override /head: null
  - override /loss: null
  - override /recipe: context

system: bart # its name in runs and reports
