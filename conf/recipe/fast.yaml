# @package _global_
# Four stories a step, a higher rate with warm-up and decay, and mean pooling.
recipe: fast # its name in runs and reports
batch:
  size: ${unless:${batch.tokens},${oc.select:preset.stories_per_step,4}} # examples in a step, over all devices
optimizer:
  lr: ${oc.select:preset.lr,1.0e-5} # the peak learning rate of pretrained weights
trainer:
  max_epochs: ${oc.select:preset.epochs,3} # passes over the training data; 0 trains nothing
