_target_: imsl.abductive.losses.list_net.ListNetLoss # a module from scores, targets and a mask to a loss
