_target_: imsl.abductive.losses.list_mle.ListMLELoss
