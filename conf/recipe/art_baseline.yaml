# @package _global_
# The settings that Bhagavatula et al. 2020 give with their code for fine-tuning BERT-large on ART.
recipe: art_baseline # its name in runs and reports
preset:
  lengths:
    art: 68 # backbone.max_length on ART
stories:
  unit: row # story trains on all its hypotheses at once, row on the file's pairs
batch:
  size: 8 # examples in a step, over all devices
optimizer:
  lr: ${oc.select:preset.lr,1.0e-5} # the peak learning rate of pretrained weights
  warmup: 0.2 # the share of the steps over which the rate rises
trainer:
  max_epochs: ${oc.select:preset.epochs,4} # passes over the training data; 0 trains nothing
