# Files that you have put into a run folder are never deleted.
runs: runs # a folder with run folders in it, at any depth
remove: ??? # a list of: failed, unfinished or damaged runs; finished runs' weights; the computed cache; corpora; servers' answers
older_than_days: 0 # only what has not changed for so long
dry_run: true # only list what would go; false deletes it
