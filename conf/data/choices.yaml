# @package _global_
# docs/reference/data.md explains the columns and labels, and files.md beside it the other keys.
defaults:
  - override /shape: choice

data:
  name: choices # its name in runs and reports
  _target_: imsl.readers.choices.read_choices # the function that reads the corpus
  path: ??? # a table, a folder of splits, or the id of a data set on the hub
  encoding: utf-8-sig # of text files, such as cp1252 or utf-16
  sheet: null # of a workbook that has several
  header: true # false for a table without column names, whose columns are then named by number, from 1
  revision: null # the branch, tag or commit of a data set on the hub
  splits: # which parts of a folder or a hub data set to read, if not those of these names. A list is joined, and [] is none
    train: null # the part to train on
    dev: null # the part that is dev
    test: null # the part that is test
  columns: # the name of each column in your file, where it is not a usual one. A list of columns is joined
    id: null # names a row in the predictions
    context: null # what the candidates answer or continue
    question: null # the question about the context
    candidates: null # a column of lists, or a list of columns
    candidate1: null # candidate 1
    candidate2: null # candidate 2
    candidate3: null # candidate 3
    candidate4: null # candidate 4
    candidate5: null # candidate 5
    cluster: null # shared by rows that must stay in one split; by default, the context
    distractors: null # the wrong answers, as a column of lists or a list of columns; the label is then the right one's text
    group: null # links the rows of a contrast set, such as a text and its edited twin
    label: null # the right answer
  first_label: null # whether labels count from 0 or 1; found from the labels if they show it
  validation_share: 0.0 # of the training data, held out for choosing recipes and checkpoints
  split: true # false scores the rows as they are, and holds none out
  test_share: 0.1 # held out if there is no labelled dev or test file
  split_seed: 0 # decides which rows are held out
  division: by_lot # an edit then moves only the rows that it touches; by_size gives exact sizes
