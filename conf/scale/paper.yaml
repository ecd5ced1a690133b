# @package _global_
# The papers' models, data and recipes.
# Each default that depends on the scale lists its values where it stands, as in ${by:scale,{paper:3, other:1}}.
scale: paper # its name in runs and reports
