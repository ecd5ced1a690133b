# Each epoch is drawn with more of the examples that the partial model gets wrong.
_target_: imsl.training.repairs.partial_model.Resample # a subclass of Repair
power: 0.5 # an example is drawn in proportion to (1 − b(y)) to this power
strength: 1.0 # 1 removes the shortcut; less keeps more natural accuracy, and more, up to 3, trains against it
