_target_: imsl.models.heads.linear.LinearHead # a module that turns pooled states into scores
dropout: 0.1 # the dropout rate in the head
