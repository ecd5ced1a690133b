# @package _global_
# Becomes `paper` where there is a GPU, and `demo` elsewhere.
defaults:
  - demo
  - _self_

scale: auto # its name in runs and reports
