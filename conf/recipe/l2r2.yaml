# @package _global_
# Zhu et al. 2020. The epoch count and the schedule are ours.
recipe: l2r2
backbone:
  max_length: 72
stories:
  truncate: hypothesis
head:
  dropout: 0.6
batch:
  size: 4
optimizer:
  lr: ${oc.select:preset.lr,5.0e-6}
trainer:
  max_epochs: ${oc.select:preset.epochs,3}
