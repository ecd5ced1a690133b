# @package _global_
# Always the commonest training label.
defaults:
  - override /head: null
  - override /loss: null

system: majority # its name in runs and reports
task:
  _target_: imsl.abductive.task.MajorityTask # the class that builds the data and the model
backbone:
  name: null # it has no model
  published: null # the paper's model; any other is reported as a stand-in
head: null # it has none
loss: null # it has none
