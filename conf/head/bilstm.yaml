_target_: imsl.abductive.heads.bilstm.BiLSTMHead
size: null
dropout: 0.1
