# The run folder gets the examples that are left, as kept.jsonl.
_target_: imsl.training.repairs.partial_model.Filter # a subclass of Repair
share: 0.5 # of the examples to drop: those that the partial model finds easiest
