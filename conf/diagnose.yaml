# docs/diagnosis.md explains the answers. Every other key, such as data=…, goes to the jobs, as in `imsl train`.
model: null # a run, an export or a hub model to diagnose; by default, the model that is trained on the whole input
swaps: 3 # how many other contexts each example is given
experiment: null # a sweep file, whose jobs are each diagnosed
report: null # the folder for the page and the CSV file; OUTPUT/reports/diagnosis by default
