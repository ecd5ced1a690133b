# @package _global_
# Four stories a step, a higher rate with warm-up and decay, and mean pooling.
recipe: fast # its name in runs and reports
batch:
  size: ${unless:${batch.tokens},${by:scale,{paper:4, small:5, demo:4}}} # examples in a step, over all devices
optimizer:
  lr: ${by:scale,{paper:1.0e-5, other:1.0e-4}} # the peak learning rate of pretrained weights
trainer:
  max_epochs: ${by:scale,{paper:3, other:1}} # passes over the training data; 0 trains nothing
