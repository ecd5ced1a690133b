# @package _global_
# A multiple-choice task of lm-evaluation-harness. docs/reference/language-models.md explains every key.
defaults:
  - override /shape: choice

default_system: likelihood # the system for this data, unless one is typed
data:
  name: harness # its name in runs and reports
  _target_: imsl.readers.harness.read_harness # the function that reads the corpus
  task: ??? # its name in the harness, such as openbookqa
  include_path: null # a folder with tasks of your own
  columns: # of the task's data, for the conditions; by default they are found from its prompt
    context: null # what the candidates answer or continue
    question: null # the question about the context
