runs: runs
output: null # RUNS/reports/all by default
exhibits: null # such as [table3,figure7]; by default, all that the runs can give
title: Results
