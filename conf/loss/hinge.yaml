_target_: imsl.abductive.losses.hinge.HingeLoss # a module from scores, targets and a mask to a loss
