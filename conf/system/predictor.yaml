# @package _global_
# For `imsl probe`: a Python function or class of your own, in place of a model.
defaults:
  - bart
  - _self_

system: probe # marks a job that trains nothing
preset:
  for_shape:
    choice: predictor_choices # this system's file for such data
task:
  _target_: context_probe.systems.predictor.PredictorTask # the class that builds the data and the model
predictor:
  _target_: ??? # a function from pairs of texts to probabilities, or a class whose objects are such functions
positive_class: null # which probability means yes, where there are more than two
backbone:
  name: null # it has no model
  published: null # the paper's model; any other is reported as a stand-in
