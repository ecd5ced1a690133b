# @package _global_
# docs/reference/data.md explains the columns and labels, and files.md beside it the other keys.
defaults:
  - override /shape: open

data:
  name: questions # its name in runs and reports
  _target_: imsl.readers.open_questions.read_questions # the function that reads the corpus
  path: ??? # a table, SQuAD's nested JSON, a folder of splits, or the id of a data set on the hub
  encoding: utf-8-sig # of text files, such as cp1252 or utf-16
  sheet: null # of a workbook that has several
  header: true # false for a table without column names, whose columns are then named by number, from 1
  revision: null # the branch, tag or commit of a data set on the hub
  splits: # which parts of a folder or a hub data set to read, if not those of these names. A list is joined, and [] is none
    train: null # the part that a prompt's solved examples are drawn from
    dev: null # the part that is dev
    test: null # the part that is test
  columns: # the name of each column in your file, where it is not a usual one. Each may also be a list of columns
    id: null # names a row in the predictions
    context: null # the passage, or a list of passages
    question: null # the question about it
    answer: null # the right answer
    answers: null # a list of accepted answers
    other_context: null # your own version of the passage, for the condition substitute
    other_answer: null # the right answer in that version
    cluster: null # shared by rows that are not independent; by default, the passage
  split: false # true scores only a share of one table, and draws a prompt's solved examples from the rest
  test_share: 0.1 # that share
  split_seed: 0 # decides which rows are in it
