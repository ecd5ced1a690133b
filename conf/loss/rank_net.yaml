_target_: imsl.abductive.losses.rank_net.RankNetLoss
