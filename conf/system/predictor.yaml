# @package _global_
# For `imsl probe`: a Python function or class of your own, in place of a model.
defaults:
  - override /data: impli

system: probe # marks a job that trains nothing
task:
  _target_: ${by:shape,{open:imsl.systems.open_function.OpenFunction, other:imsl.systems.function.Function}} # the system's class
predictor:
  _target_: ??? # a function from a list of inputs to their scores, or a class whose objects are such functions
positive_class: null # on pairs: which probability means yes, where there are more than two
seed: ${by:shape,{classification:42, choice:0}} # of the conditions; 42 is the context paper's
backbone:
  name: null # it has no model
  published: null # it is no paper's system
batch:
  size: ${by:shape,{classification:${by:scale,{paper:32, small:32, demo:8}}, choice:32}} # the most inputs in one call
