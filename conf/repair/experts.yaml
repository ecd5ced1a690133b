# The loss is taken on logits + log b, where b is the partial model.
_target_: imsl.training.repairs.partial_model.ProductOfExperts # a subclass of Repair
