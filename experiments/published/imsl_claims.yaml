# What Li et al. 2021 claim, in our words. docs/reference/statistics.md says how each is tested.
# `rivals` are compared with IMSL, and `sweep` makes their runs. `size` is the stated gain, as a fraction.
# The measure is held-out accuracy unless it is named, and the share of the data the main one unless `fractions` lists some.
l2r2:
  statement: IMSL is more accurate than L2R2.
  rivals: [l2r2]
  sweep: table3
mhka:
  statement: IMSL is more accurate than MHKA.
  rivals: [mhka]
  sweep: table3
roberta:
  statement: IMSL gains about 3.5 points of accuracy over RoBERTa.
  rivals: [roberta]
  sweep: table3
  size: 0.035
roberta_auc:
  statement: IMSL gains about 7.5 points of AUC over RoBERTa.
  rivals: [roberta]
  sweep: table3
  size: 0.075
  measure: dev_auc
loss:
  statement: IMSL is more accurate with the joint softmax focal loss than with cross-entropy.
  rivals: [imsl_with_cross_entropy]
  sweep: ablation
bilstm:
  statement: The BiLSTM raises IMSL's AUC by about 5 points.
  rivals: [imsl_without_bilstm]
  sweep: figure6
  size: 0.05
  measure: dev_auc
one_percent:
  statement: With 1% of the training data, IMSL is about 4 points more accurate than L2R2 and MHKA.
  rivals: [l2r2, mhka]
  sweep: figure5
  size: 0.04
  fractions: [0.01]
low_resource:
  statement: With 1% to 10% of the training data, IMSL is always more accurate than RoBERTa, L2R2 and MHKA.
  rivals: [roberta, l2r2, mhka]
  sweep: figure5
  fractions: [0.01, 0.02, 0.05, 0.1]
focal:
  statement: γ=2, α=0.55 is the best of the nine settings.
  rivals: [other_focal_settings]
  sweep: figure7
  measure: dev_accuracy
