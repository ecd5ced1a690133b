_target_: imsl.abductive.losses.hinge.HingeLoss
