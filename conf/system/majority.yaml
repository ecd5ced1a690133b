# @package _global_
# Always the commonest training label.
system: majority # its name in runs and reports
task:
  _target_: imsl.systems.majority.Majority # the system's class
backbone:
  name: null # it has no model
  published: null # the paper's model; any other is reported as a stand-in
