_target_: lightning.pytorch.loggers.TensorBoardLogger # any of Lightning's loggers, or your own
save_dir: null # RUN/logs by default
default_hp_metric: false # true adds a placeholder metric to TensorBoard's table of settings
group: null # the sweep's name in run.json; one for each command by default
