# @package _global_
# system=predictor on stories and choices.
defaults:
  - majority
  - _self_

system: probe # marks a job that trains nothing
task:
  _target_: imsl.abductive.predictor.PredictorTask # the class that builds the data and the model
predictor:
  _target_: ??? # a function from (context, question, candidates) triples to scores, or a class of such functions
batch:
  size: 32 # the most inputs in one call
