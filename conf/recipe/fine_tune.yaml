# @package _global_
# The usual way to fine-tune an encoder (Devlin et al. 2019).
recipe: fine_tune # its name in runs and reports
batch:
  size: ${unless:${batch.tokens},16} # examples in a step, over all devices
optimizer:
  lr: 2.0e-5 # the peak learning rate of pretrained weights
trainer:
  max_epochs: 3 # passes over the training data; 0 trains nothing
