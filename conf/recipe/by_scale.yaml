# @package _global_
# On a GPU, the usual fine-tuning. At the smaller scales, one pass at a higher rate, chosen on MAGPIE (docs/results.md).
recipe: by_scale # its name in runs and reports
backbone:
  dropout: ${oc.select:preset.dropout,null} # every dropout rate in the backbone; null keeps the model's own
tuning:
  method: ${oc.select:preset.tuning,full} # full, top, lora or head
batch:
  size: ${unless:${batch.tokens},32} # examples in a step, over all devices
optimizer:
  lr: ${oc.select:preset.lr,2.0e-5} # the peak learning rate of pretrained weights
checkpoint:
  select: last # since the best on natural examples would be the one that leans most on the shortcut
trainer:
  max_epochs: ${oc.select:preset.epochs,3} # passes over the training data; 0 trains nothing
