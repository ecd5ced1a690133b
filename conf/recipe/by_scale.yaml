# @package _global_
# On a GPU, the usual fine-tuning. At the smaller scales, one pass at a higher rate, chosen on MAGPIE (docs/reference/results.md).
recipe: by_scale # its name in runs and reports
backbone:
  dropout: ${by:scale,{paper:null, other:0.0}} # every dropout rate in the backbone; null keeps the model's own
tuning:
  method: ${by:scale,{paper:full, other:top}} # full, top, lora or head
batch:
  size: ${unless:${batch.tokens},32} # examples in a step, over all devices
optimizer:
  lr: ${by:scale,{paper:2.0e-5, other:1.0e-4}} # the peak learning rate of pretrained weights
checkpoint:
  select: last # since the best on natural examples would be the one that leans most on the shortcut
trainer:
  max_epochs: ${by:scale,{paper:3, other:1}} # passes over the training data; 0 trains nothing
