# @package _global_
# Becomes `paper` where there is a GPU, and `demo` elsewhere.
scale: auto # its name in runs and reports
