# @package _global_
# docs/reference/data.md explains the columns and labels, and files.md beside it the other keys.
defaults:
  - override /shape: classification

study: context # which tables and figures a report draws
data:
  name: narratives # its name in runs and reports
  _target_: context_probe.readers.user.read_narratives # the function that reads the corpus
  path: ??? # a table, a folder of splits, or the id of a data set on the hub
  encoding: utf-8-sig # of text files, such as cp1252 or utf-16
  sheet: null # of a workbook that has several
  header: true # false for a table without column names, whose columns are then named by number, from 1
  revision: null # the branch, tag or commit of a data set on the hub
  splits: # which parts of a folder or a hub data set to read, if not those of these names. A list is joined, and [] is none
    train: null # the part to train on
    dev: null # the part that is dev
    test: null # the part that is test
  columns: # the name of each column in your file, where it is not a usual one
    id: null # names a row in the predictions
    narrative: null # the story that is continued
    continuation: null # the continuation, where a row has one
    option1: null # continuation 1
    option2: null # continuation 2
    option3: null # continuation 3
    option4: null # continuation 4
    continuations: null # a list of continuations
    idiom: null # the phrase whose context is taken away
    meaning: null # the phrase's definition
    distractors: null # the wrong answers, as a column of lists or a list of columns; the label is then the right one's text
    group: null # links the rows of a contrast set, such as a text and its edited twin
    label: null # the right answer
  first_label: null # whether labels count from 0 or 1; found from the labels if they show it
  positive_label: null # the label that means yes, if it is none of the usual words
  language: en # of the texts, for finding a phrase in its other forms
  marks: words # where [[…]] and <b> mark a phrase: around words, which leaves x[[1]] as it is; anywhere; or none
  span_overrides: null # a file that corrects the spans of single examples
  protocol: corrected # paper keeps the paper's leaks and spans; corrected drops and mends them
  split: true # false puts every row into one evaluation split
  validation_share: 0.1 # of the training data, held out for choosing recipes and checkpoints
  test_share: 0.1 # held out if there is no test file
  split_seed: 0 # decides which rows are held out
  division: by_lot # an edit then moves only the rows that it touches; by_size gives exact sizes
