# @package _global_
# The default on your own choices: system=multiple_choice, on the backbone and with the tuning that IMSL has at each
# scale. It scores each candidate alone, so their order cannot change an answer, and it exports to transformers.
defaults:
  - multiple_choice
  - _self_
  - override /recipe: pairwise

system: ranker # its name in runs and reports
tuning:
  method: ${by:scale,{paper:full, other:top}} # full, top, lora or head
backbone:
  name: ${default_encoder} # a hub id, or a folder written by save_pretrained
  dropout: ${by:scale,{paper:null, other:0.0}} # every dropout rate in the backbone; null keeps the model's own
