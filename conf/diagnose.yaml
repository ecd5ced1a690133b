# docs/reference/diagnosis.md explains the answers. Every other key, such as data=…, goes to the jobs.
models: [] # ready-made models, which are not trained: hub ids, folders, runs, or NAME@URL for one behind a chat server
choosers: [] # with `models`, the systems whose failures choose the rows that need their context; by default the bag of words
model: null # one model. A language model counts as `models`, and any other is set beside two that the diagnosis trains
swaps: null # how many other contexts each example is given; by default 1 with `models`, and else 3
experiment: null # a sweep file, whose jobs are each diagnosed
report: null # the folder for the page and the CSV file; OUTPUT/reports/diagnosis by default
