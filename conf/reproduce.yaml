experiment: ??? # the name of a file in experiments/, or the path of your own
report: null # OUTPUT/reports/EXPERIMENT by default
# Every other key goes to the jobs, as in `imsl train`.
