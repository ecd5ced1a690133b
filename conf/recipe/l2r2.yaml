# @package _global_
# Zhu et al. 2020. The epoch count and the schedule are ours.
recipe: l2r2 # its name in runs and reports
backbone:
  max_length: 72 # the most tokens in an input
stories:
  truncate: hypothesis # which texts are cut first: the longest, or the hypothesis
head:
  dropout: 0.6 # the dropout rate in the head
batch:
  size: 4 # examples in a step, over all devices
optimizer:
  lr: ${oc.select:preset.lr,5.0e-6} # the peak learning rate of pretrained weights
trainer:
  max_epochs: ${oc.select:preset.epochs,3} # passes over the training data; 0 trains nothing
