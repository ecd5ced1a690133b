# @package _global_
# Zhu et al. 2020, and their code where the text is silent. A smaller scale's rate comes with that scale's schedule.
recipe: l2r2 # its name in runs and reports
backbone:
  max_length: ${by:data.name,{art:72, other:auto}} # the most tokens in an input
stories:
  truncate: hypothesis # which texts are cut first: the longest, or the hypothesis
head:
  dropout: 0.6 # the dropout rate in the head
batch:
  size: ${by:scale,{paper:4, small:5, demo:4}} # examples in a step, over all devices
optimizer:
  lr: ${by:scale,{paper:5.0e-6, other:1.0e-4}} # the peak learning rate of pretrained weights
  weight_decay: 0.0 # not applied to biases and norms
  warmup: ${by:scale,{paper:0.0, other:0.06}} # the share of the steps over which the rate rises
  schedule: ${by:scale,{paper:constant, other:linear}} # after the warm-up: a linear decay, or constant
trainer:
  max_epochs: ${by:scale,{paper:10, other:1}} # passes over the training data; 0 trains nothing
