_target_: imsl.models.losses.list_mle.ListMLELoss # a module from scores, targets and a mask to a loss
