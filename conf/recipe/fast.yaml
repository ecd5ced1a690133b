# @package _global_
# Four stories a step, a higher rate with warm-up and decay, and mean pooling.
recipe: fast
batch:
  size: ${unless:${batch.tokens},${oc.select:preset.stories_per_step,4}}
optimizer:
  lr: ${oc.select:preset.lr,1.0e-5}
trainer:
  max_epochs: ${oc.select:preset.epochs,3}
