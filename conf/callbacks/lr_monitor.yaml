lr_monitor:
  _target_: lightning.pytorch.callbacks.LearningRateMonitor # logs the rate of each group of parameters
