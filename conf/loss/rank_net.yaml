_target_: imsl.abductive.losses.rank_net.RankNetLoss # a module from scores, targets and a mask to a loss
