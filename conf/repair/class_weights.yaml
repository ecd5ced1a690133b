# A control: every class gets the same total weight.
_target_: imsl.training.repairs.class_weights.ClassWeights # a subclass of Repair
