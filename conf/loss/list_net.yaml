_target_: imsl.abductive.losses.list_net.ListNetLoss
