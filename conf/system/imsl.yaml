# @package _global_
# Li et al. 2021: a BiLSTM across the hypotheses, and the joint softmax focal loss. Its rivals build on this file.
defaults:
  - override /head: bilstm
  - override /loss: joint_softmax_focal
  - override /recipe: fast

system: imsl # its name in runs and reports
published_recipe: paper # what recipe=published stands for
task:
  _target_: imsl.systems.head_ranker.HeadRanker # the system's class
backbone:
  name: ${default_encoder} # a hub id, or a folder written by save_pretrained
  dropout: ${by:scale,{paper:null, other:0.0}} # every dropout rate in the backbone; null keeps the model's own
tuning:
  method: ${by:scale,{paper:full, other:top}} # full, top, lora or head
nli:
  enabled: auto # start from the backbone's own NLI head, and give it its input as a pair; auto does if it has one
  hypothesis: obs2 # the text that the NLI model judges, with the other two as its premise; or `hypothesis`
  weight: 0.25 # of the NLI head's score, to which `head` adds its own
