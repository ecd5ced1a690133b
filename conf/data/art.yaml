name: art # its name in runs and reports
_target_: imsl.abductive.art.read_art # the function that reads the corpus
path: null # your own copy; else IMSL_DATA's, or a download
source: ${preset.source} # real, or demo for the embedded sample
encoding: utf-8-sig # of text files, such as cp1252 or utf-16
fraction: 1.0 # the share of the training data to train on
validation_share: 0.0 # of the training stories, held out for choosing recipes and checkpoints
split_seed: 0 # which stories those are
contrast_path: null # a file of rows with the same partial input and different labels
contrast_dev_path: null # another such file, for choosing among repairs
