_target_: imsl.abductive.heads.linear.LinearHead
dropout: 0.1
