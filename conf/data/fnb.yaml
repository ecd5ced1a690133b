name: fnb # its name in runs and reports
_target_: context_probe.readers.fnb.read_fnb # the function that reads the corpus
path: null # your own copy; else IMSL_DATA's, or a download
source: ${preset.source} # real, or demo for the embedded sample
protocol: ${oc.select:preset.protocol,corrected} # corrected mends the paper's leaks and spans; `imsl reproduce` keeps them, with paper
fraction: 1.0 # the share of the training data to train on
validation_share: 0.05 # of the training data, held out for choosing recipes and checkpoints
split_seed: 0 # decides which rows are held out
span_overrides: null # a file that corrects the spans of single examples
test_labels: null # a file with the test answers, if you have them
contrast_path: null # a file of rows with the same partial input and different labels
contrast_dev_path: null # another such file, for choosing among repairs
