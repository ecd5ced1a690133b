# @package _global_
# A language model with no training, which answers an open question in words.
defaults:
  - /prompt: default
  - _self_

system: generator # its name in runs and reports
task:
  _target_: imsl.systems.generator.Generator # the system's class
model: ??? # the hub id or folder of a language model
max_answer_tokens: 32 # an answer ends after so many, unless a line break or the model ends it sooner
backbone:
  name: ${model} # a hub id, or a folder written by save_pretrained
  max_length: auto # the most tokens in a prompt and its answer; auto is the model's limit
  dropout: null # every dropout rate in the backbone; null keeps the model's own
tuning:
  method: head # every weight is frozen, so a GPU holds them in half precision
batch:
  evaluation_tokens: ${by:scale,{paper:16384, other:4096}} # of the prompts that are answered together
