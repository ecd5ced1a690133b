# Only the CSV log, which every job writes.
group: null
