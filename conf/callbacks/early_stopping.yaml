# Add checkpoint.select=best to end with the best weights, and not with the last.
early_stopping:
  _target_: lightning.pytorch.callbacks.EarlyStopping # any of Lightning's callbacks, or your own
  monitor: validation/accuracy # a figure of the validation split, or train/loss
  mode: max # min for a loss
  patience: 2 # validations without an improvement
