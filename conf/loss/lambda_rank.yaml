_target_: imsl.models.losses.lambda_rank.LambdaRankLoss # a module from scores, targets and a mask to a loss
