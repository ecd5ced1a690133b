_target_: imsl.models.losses.cross_entropy.CrossEntropyLoss # a module from scores, targets and a mask to a loss
