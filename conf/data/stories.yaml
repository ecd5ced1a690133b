# @package _global_
# docs/reference/data.md explains the columns and labels, and files.md beside it the other keys.
defaults:
  - override /shape: choice

study: abductive # which tables and figures a report draws
default_system: imsl # the system for this data, unless one is typed
data:
  name: stories # its name in runs and reports
  _target_: imsl.abductive.user_stories.read_stories # the function that reads the corpus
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
    story_id: null # shared by the rows of one story
    obs1: null # the first observation
    obs2: null # the second observation
    hyp1: null # hypothesis 1
    hyp2: null # hypothesis 2
    hyp3: null # hypothesis 3
    hyp4: null # hypothesis 4
    hyp5: null # hypothesis 5
    hypothesis: null # the hypothesis, where a row has one
    hypotheses: null # a list of hypotheses
    distractors: null # the wrong answers, as a column of lists or a list of columns; the label is then the right one's text
    group: null # links the rows of a contrast set, such as a text and its edited twin
    label: null # the right answer
  first_label: null # whether labels count from 0 or 1; found from the labels if they show it
  positive_label: null # the label that means yes, if it is none of the usual words
  split: true # false puts every row into one evaluation split
  dev_share: 0.1 # of the stories, held out if there is no dev file
  test_share: 0.1 # held out if there is no test file
  validation_share: 0.0 # of the training data, held out for choosing recipes and checkpoints
  split_seed: 0 # decides which rows are held out
  division: by_lot # an edit then moves only the rows that it touches; by_size gives exact sizes
stories:
  encoding: story # of the input: the first observation, a hypothesis and the second observation
  max_stories: ${by:scale,{paper:null, small:1250, demo:null}} # to train on, the same ones for every seed
  max_rows: ${by:scale,{paper:null, small:2, demo:null}} # of each of those stories. With one, α would cancel out of the focal loss
backbone:
  published: FacebookAI/roberta-large # the paper's model, unless the system names another; any other is reported as a stand-in
