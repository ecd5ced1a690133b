_target_: imsl.abductive.losses.approx_ndcg.ApproxNDCGLoss
