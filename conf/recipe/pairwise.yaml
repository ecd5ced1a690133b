# @package _global_
# The multiple-choice baselines train on the file's pairs. These are the fast recipe's settings;
# art_baseline has those of ART's makers.
defaults:
  - fast
  - _self_

recipe: pairwise # its name in runs and reports
stories:
  unit: row # story trains on all its hypotheses at once, row on the file's pairs
batch:
  size: ${unless:${batch.tokens},${by:scale,{paper:32, other:8}}} # examples in a step, over all devices
