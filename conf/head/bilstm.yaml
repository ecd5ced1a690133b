_target_: imsl.models.heads.bilstm.BiLSTMHead # a module that turns pooled states into scores
size: null # of each direction; half of the backbone's width by default
dropout: 0.1 # the dropout rate in the head
