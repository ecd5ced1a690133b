# @package _global_
# Cheng and Bhat 2024.
recipe: context # its name in runs and reports
seed: 42 # of the new weights, the order of the data, dropout and perturbations
batch:
  # Appendix D has a smaller batch for BART on FLUTE.
  size: ${by:scale,{paper:${by:system,{bart:${by:data.name,{flute:8, other:32}}, other:32}}, small:${by:system,{bart:${by:data.name,{flute:8, other:32}}, other:32}}, demo:8}} # examples in a step, over all devices
optimizer:
  # Table 7 has other rates for two systems on FNB.
  lr: ${by:data.name,{fnb:${by:system,{bart:1.37e-5, bart_iekg:1.31e-5, other:2.0e-5}}, other:2.0e-5}} # the peak learning rate of pretrained weights
  warmup: 0.0 # the share of the steps over which the rate rises
trainer:
  max_epochs: ${by:scale,{paper:5, other:1}} # passes over the training data; 0 trains nothing
