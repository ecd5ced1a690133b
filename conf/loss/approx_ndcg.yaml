_target_: imsl.models.losses.approx_ndcg.ApproxNDCGLoss # a module from scores, targets and a mask to a loss
