_target_: imsl.models.losses.pair_cross_entropy.PairCrossEntropyLoss # a module from scores, targets and a mask to a loss
