_target_: imsl.abductive.art.read_art
path: null
source: ${preset.source}
encoding: utf-8-sig
fraction: 1.0
validation_share: 0.0 # of the training stories, held out for choosing recipes and checkpoints
split_seed: 0 # which stories those are
