# @package _global_
# Real data, and what two CPU cores can train in half an hour: a large model that trains little. docs/reference/results.md says
# how its settings were chosen, and what its backbone was trained on.
# Each default that depends on the scale lists its values where it stands, as in ${by:scale,{paper:3, other:1}}.
scale: small # its name in runs and reports
