# @package _global_
# Li et al. 2021: one story on each of four GPUs, a constant 1e-6, summed token states.
# The paper gives no epoch count; three is ours.
recipe: paper # its name in runs and reports
backbone:
  pooling: sum # mean, sum, first or last; auto is last for a decoder and else mean
batch:
  size: 4 # examples in a step, over all devices
optimizer:
  lr: 1.0e-6 # the peak learning rate of pretrained weights
  head_lr: null # that of new weights; null is lr
  warmup: 0.0 # the share of the steps over which the rate rises
  schedule: constant # after the warm-up: a linear decay, or constant
trainer:
  max_epochs: ${by:scale,{paper:3, other:1}} # passes over the training data; 0 trains nothing
