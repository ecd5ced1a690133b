# @package _global_
# Paul and Frank 2020. The schedule is ours.
recipe: mhka # its name in runs and reports
stories:
  unit: row # story trains on all its hypotheses at once, row on the file's pairs
batch:
  size: 8 # examples in a step, over all devices
optimizer:
  lr: ${by:scale,{paper:5.0e-6, other:1.0e-4}} # the peak learning rate of pretrained weights
  head_lr: null # that of new weights; null is lr
trainer:
  max_epochs: ${by:scale,{paper:5, other:1}} # passes over the training data; 0 trains nothing
