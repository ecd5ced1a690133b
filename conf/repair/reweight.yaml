# An example's loss is weighted by 1 − b(y), where b is the partial model.
_target_: imsl.training.repairs.partial_model.Reweight # a subclass of Repair
