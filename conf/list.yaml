runs: runs # a folder with run folders in it, at any depth
