# @package _global_
# Cheng and Bhat 2024.
recipe: context # its name in runs and reports
seed: 42 # of the new weights, the order of the data, dropout and perturbations
batch:
  size: ${oc.select:preset.batch_size,${preset.paper_size}} # the scale's, or else the paper's
optimizer:
  lr: ${oc.select:preset.paper_rates.${preset.case},2.0e-5} # 2e-5, but for the exceptions below
  warmup: 0.0 # the share of the steps over which the rate rises
trainer:
  max_epochs: ${oc.select:preset.epochs,5} # passes over the training data; 0 trains nothing
preset:
  case: ${system}_on_${oc.select:data.name,other} # what the exceptions are looked up by
  paper_size: ${oc.select:preset.paper_sizes.${preset.case},32} # 32, but for the exception below
  paper_sizes:
    bart_on_flute: 8 # from Appendix D
  paper_rates:
    bart_on_fnb: 1.37e-5 # from Table 7
    bart_iekg_on_fnb: 1.31e-5 # from Table 7
