_target_: imsl.abductive.losses.lambda_rank.LambdaRankLoss
