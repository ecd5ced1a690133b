# @package _global_
# Zhu et al. 2020, and their code where the text is silent. A smaller scale's rate comes with that scale's schedule.
recipe: l2r2 # its name in runs and reports
preset:
  lengths:
    art: 72 # backbone.max_length on ART
stories:
  truncate: hypothesis # which texts are cut first: the longest, or the hypothesis
head:
  dropout: 0.6 # the dropout rate in the head
batch:
  size: ${oc.select:preset.stories_per_step,4} # examples in a step, over all devices
optimizer:
  lr: ${oc.select:preset.lr,5.0e-6} # the peak learning rate of pretrained weights
  weight_decay: 0.0 # not applied to biases and norms
  warmup: ${oc.select:preset.warmup,0.0} # the share of the steps over which the rate rises
  schedule: ${oc.select:preset.schedule,constant} # after the warm-up: a linear decay, or constant
trainer:
  max_epochs: ${oc.select:preset.epochs,10} # passes over the training data; 0 trains nothing
