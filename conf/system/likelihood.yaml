# @package _global_
# A language model with no training: its answer is the option that it finds likeliest.
defaults:
  - /prompt: default
  - _self_
  - override /head: null
  - override /loss: null

system: likelihood # its name in runs and reports
preset:
  for_shape:
    classification: likelihood_texts # this system's file for such data
task:
  _target_: imsl.abductive.prompted.StoryLikelihoodTask # the class that builds the data and the model
model: ${preset.mistral} # the hub id or folder of a language model
normalise: false # answer by the log-likelihood per token, and not by its sum; both accuracies are reported
backbone:
  name: ${model} # a hub id, or a folder written by save_pretrained
  max_length: auto # the most tokens in a prompt and its answer; auto is the model's limit
  dropout: null # every dropout rate in the backbone; null keeps the model's own
tuning:
  method: head # every weight is frozen, so a GPU holds them in half precision
batch:
  evaluation_tokens: 2048 # in a pack; each token may cost a score for every word of the vocabulary
