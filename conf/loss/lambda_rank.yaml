_target_: imsl.abductive.losses.lambda_rank.LambdaRankLoss # a module from scores, targets and a mask to a loss
