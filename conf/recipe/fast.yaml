# @package _global_
# Full packs (about four stories), a higher rate with warm-up and decay, and mean pooling.
recipe: fast
optimizer:
  lr: ${oc.select:preset.lr,1.0e-5}
trainer:
  max_epochs: ${oc.select:preset.epochs,3}
