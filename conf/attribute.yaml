# docs/reference/attribution.md explains the weights. Every other key, such as model=… and data=…, is as for `imsl probe`.
draws: 32 # with up to so many sentences, each is left out in turn; a longer context gets so many random halves
report: null # the folder for the page and the CSV file; OUTPUT/reports/attribution by default
