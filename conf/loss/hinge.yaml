_target_: imsl.models.losses.hinge.HingeLoss # a module from scores, targets and a mask to a loss
