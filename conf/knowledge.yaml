# MHKA's config, so that data and knowledge.* mean what they do in training.
defaults:
  - train
  - _self_
  - override system: mhka

output: knowledge.jsonl # the file to write
stories: # a file covers all the data, whatever part of it a scale trains on
  max_stories: null # to train on; null is all
  max_rows: null # of each story; null is all
