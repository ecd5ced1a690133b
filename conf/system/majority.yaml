# @package _global_
# Always the commonest training label.
defaults:
  - override /head: null
  - override /loss: null

system: majority
task:
  _target_: imsl.abductive.task.MajorityTask
backbone:
  name: null
  published: null
head: null
loss: null
