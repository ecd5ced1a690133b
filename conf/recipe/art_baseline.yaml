# @package _global_
# The settings that Bhagavatula et al. 2020 give with their code for fine-tuning BERT-large on ART.
recipe: art_baseline # its name in runs and reports
backbone:
  max_length: ${by:data.name,{art:68, other:auto}} # the most tokens in an input
stories:
  unit: row # story trains on all its hypotheses at once, row on the file's pairs
batch:
  size: 8 # examples in a step, over all devices
optimizer:
  lr: ${by:scale,{paper:1.0e-5, other:1.0e-4}} # the peak learning rate of pretrained weights
  warmup: 0.2 # the share of the steps over which the rate rises
trainer:
  max_epochs: ${by:scale,{paper:4, other:1}} # passes over the training data; 0 trains nothing
