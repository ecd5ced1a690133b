runs: runs # a folder with run folders in it, at any depth
output: null # RUNS/reports/all by default
exhibits: null # such as [table3,figure7]; by default, all that the runs can give
title: Results # of the page
trust_code: false # allow a stored model or run to name code from outside this project
