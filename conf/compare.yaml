# docs/reference/comparisons.md explains the table. Any other key, such as data=…, says how `models` are scored, as for `imsl probe`.
runs: [] # run folders, logs of lm-evaluation-harness or Inspect, tables of predictions, or folders with any of these
models: [] # hub ids, model folders, runs or exports to score first

metric: null # such as macro_f1 or acc_norm; by default the first that all the systems have
names: null # of the rows: [A,B] in their order, or {part-of-a-name:New name}
baseline: null # part of the name of the row that the others are compared with; the first by default
pairs: baseline # or all, which tests every pair and ranks the systems
by: null # a column; the systems are also compared within each of its values
cluster: null # a column whose equal values mark examples that are not independent; run folders know their own
ensemble: false # add a row for the ensemble of each variant's seeds

split: null # of run folders, such as dev or test.remove_context; by default test if all have its labels, and else dev
task: null # of logs: the tasks to read, such as piqa or [mmlu_*,arc_easy]; by default all

# Of tables.
columns: # what yours are called, if not by the usual names
  id: null # pairs the rows of different systems
  label: null # the right answer
  prediction: null # the system's answer
  correct: null # true, false or a number from 0 to 1
  seed: null # tells several runs in one table apart
encoding: utf-8-sig # UTF-8, with or without the mark that Windows puts first
sheet: null # of an Excel workbook; by default the one that has the columns

output: comparison # the folder for the page, the tables and differences.csv
title: Comparison # of the page
