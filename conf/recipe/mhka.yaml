# @package _global_
# Paul and Frank 2020. The schedule is ours.
recipe: mhka
stories:
  unit: row
batch:
  size: 8
optimizer:
  lr: ${oc.select:preset.lr,5.0e-6}
  head_lr: null
trainer:
  max_epochs: ${oc.select:preset.epochs,5}
