# @package _global_
# A language model with no training: its answer is the option that it finds likeliest.
defaults:
  - /prompt: default
  - _self_

system: likelihood # its name in runs and reports
task:
  _target_: imsl.systems.likelihood.Likelihood # the system's class
model: ${by:scale,{paper:mistralai/Mistral-7B-v0.1, other:HuggingFaceTB/SmolLM2-135M-Instruct}} # the hub id or folder of a language model
normalise: auto # what a log-likelihood is divided by: none, characters or tokens, or else pmi; auto is characters for choices
backbone:
  name: ${model} # a hub id, or a folder written by save_pretrained
  max_length: auto # the most tokens in a prompt and its answer; auto is the model's limit
  dropout: null # every dropout rate in the backbone; null keeps the model's own
tuning:
  method: head # every weight is frozen, so a GPU holds them in half precision
batch:
  evaluation_tokens: 2048 # in one pass, without what has been computed before; each may cost a score for every word of the vocabulary
