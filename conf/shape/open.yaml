# @package _global_
# Each example is a question about a passage, and a system answers it in words. A data file names its shape.
shape: open # the kind of problem
study: questions # which tables and figures a report draws
default_system: generator # the system for this data, unless one is typed
