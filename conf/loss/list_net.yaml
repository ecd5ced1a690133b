_target_: imsl.models.losses.list_net.ListNetLoss # a module from scores, targets and a mask to a loss
