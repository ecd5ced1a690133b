# @package _global_
# Becomes `paper` where there is a GPU, and `scale_without_gpu` elsewhere.
scale: auto # its name in runs and reports
