# docs/compare.md explains the table. Any other key, such as data=…, says how `models` are scored, as for `imsl probe`.
runs: [] # run folders, or folders with run folders in them
models: [] # hub ids, model folders, runs or exports to score first
split: null # such as dev or test.remove_context; by default test if all have its labels, and else dev
baseline: null # part of the name of the row that the others are compared with; the first by default
ensemble: true # add a row for the ensemble of each variant's seeds
output: comparison # the folder for the page, the tables and differences.csv
title: Comparison # of the page
