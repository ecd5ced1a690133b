_target_: imsl.models.losses.rank_net.RankNetLoss # a module from scores, targets and a mask to a loss
