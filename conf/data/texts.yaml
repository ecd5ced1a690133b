# @package _global_
# docs/reference/data.md explains the columns and labels, and files.md beside it the other keys.
defaults:
  - override /shape: classification

data:
  name: texts # its name in runs and reports
  _target_: imsl.readers.texts.read_texts # the function that reads the corpus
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
    text: null # the text to classify
    text2: null # a second text, such as a hypothesis
    idiom: null # the phrase whose context is taken away
    cluster: null # shared by rows that must stay in one split; by default, the first text
    group: null # links the rows of a contrast set, such as a text and its edited twin
    label: null # the class
  label_names: null # the names of numbered labels, from the lowest, such as [entailment,neutral,contradiction]
  unlabelled: null # the labels that mean that a row has none; by default -, -1, NA, NaN, null and hidden, where they cannot be classes
  language: en # of the texts, for finding a phrase in its other forms
  marks: words # where [[…]] and <b> mark a phrase: around words, which leaves x[[1]] as it is; anywhere; or none
  validation_share: null # of the training data, for choosing checkpoints; null takes dev beside a test, and else 0.1
  split: true # false scores the rows as they are, and holds none out
  test_share: 0.1 # held out if there is no labelled dev or test file
  split_seed: 0 # decides which rows are held out
  division: by_lot # an edit then moves only the rows that it touches; by_size gives exact sizes
