# @package _global_
# The embedded samples and smaller models: minutes on a laptop.
# Each default that depends on the scale lists its values where it stands, as in ${by:scale,{paper:3, other:1}}.
scale: demo # its name in runs and reports
