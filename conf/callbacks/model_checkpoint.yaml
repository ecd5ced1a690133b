# Checkpoints for load_from_checkpoint. A job resumes without them.
model_checkpoint:
  _target_: lightning.pytorch.callbacks.ModelCheckpoint # any of Lightning's callbacks, or your own
  dirpath: null # RUN/checkpoints/model_checkpoint by default
  save_top_k: -1 # -1 keeps one for each epoch
