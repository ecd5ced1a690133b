# @package _global_
defaults:
  - override /shape: choice

study: abductive # which tables and figures a report draws
default_system: imsl # the system for this data, unless one is typed
data:
  name: art # its name in runs and reports
  _target_: imsl.abductive.art.read_art # the function that reads the corpus
  path: null # your own copy; else IMSL_DATA's, or a download
  source: ${by:scale,{paper:real, small:real, demo:demo}} # real, or demo for the embedded sample
  encoding: utf-8-sig # of text files, such as cp1252 or utf-16
  validation_share: 0.0 # of the training stories, held out for choosing recipes and checkpoints
  split_seed: 0 # which stories those are
stories:
  encoding: story # of the input: the first observation, a hypothesis and the second observation
  max_stories: ${by:scale,{paper:null, small:1250, demo:null}} # to train on, the same ones for every seed
  max_rows: ${by:scale,{paper:null, small:2, demo:null}} # of each of those stories. With one, α would cancel out of the focal loss
backbone:
  published: FacebookAI/roberta-large # the paper's model, unless the system names another; any other is reported as a stand-in
  max_length: 128 # the most tokens in an input
