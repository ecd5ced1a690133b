_target_: imsl.abductive.losses.approx_ndcg.ApproxNDCGLoss # a module from scores, targets and a mask to a loss
