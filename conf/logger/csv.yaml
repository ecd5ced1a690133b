# Only the CSV log, which every job writes.
group: null # the sweep's name in run.json; one for each command by default
