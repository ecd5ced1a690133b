# @package _global_
# Cheng and Bhat 2024. The exceptions for single systems and corpora are looked up in `preset.exceptions`.
recipe: context
seed: 42
batch:
  size: ${oc.select:preset.batch_size,${oc.select:preset.exceptions.${system}.${oc.select:data.name,other}.size,32}}
optimizer:
  lr: ${oc.select:preset.exceptions.${system}.${oc.select:data.name,other}.lr,2.0e-5}
  warmup: 0.0
trainer:
  max_epochs: ${oc.select:preset.epochs,5}
preset:
  exceptions:
    bart:
      flute: {size: 8}
      fnb: {lr: 1.37e-5}
    bart_iekg:
      fnb: {lr: 1.31e-5}
