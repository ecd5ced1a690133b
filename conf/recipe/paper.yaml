# @package _global_
# Li et al. 2021: one story on each of four GPUs, a constant 1e-6, summed token states.
# The paper gives no epoch count; three is ours.
recipe: paper
backbone:
  pooling: sum
batch:
  size: 4
optimizer:
  lr: 1.0e-6
  head_lr: null
  warmup: 0.0
  schedule: constant
trainer:
  max_epochs: ${oc.select:preset.epochs,3}
