# Copies with another example's context are labelled with the default class.
_target_: imsl.training.repairs.swap.Swap # a subclass of Repair
share: 1.0 # of the examples of the other classes that get a copy
