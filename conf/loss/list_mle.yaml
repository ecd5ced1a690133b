_target_: imsl.abductive.losses.list_mle.ListMLELoss # a module from scores, targets and a mask to a loss
