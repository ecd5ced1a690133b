# @package _global_
# Stands for each system's own paper's recipe: the one that its `published_recipe` names, or else its default.
defaults:
  - fast
  - _self_
