# Where a job on its paper's own settings still differs from what the authors did. Verdicts print these sentences.
# docs/reference/departures.md has the whole comparison.
abductive: # by system
  imsl: IMSL's paper chose its settings on test. It gives no number of epochs, so we take that to be three.
  roberta: RoBERTa's published figure comes with no recipe, so that of ART's BERT baseline is taken for it.
  l2r2: L2R2's authors keep the best checkpoint on dev, and go on from it at lower rates. We keep the last.
  mhka: MHKA's code trains only the backbone. We train all weights, on a schedule of our own.
context: # for all, by corpus and by system
  all: >-
    The authors' code cleans punctuation and case, trains on all rows with binary cross-entropy, and takes the last
    epoch. We leave the texts as they are, use a softmax, and choose the epoch on held-out rows.
  fnb: The authors score FNB's test split and leave its tags in. We take them out, and score dev unless given the labels.
  flute: The authors cut FLUTE by shared ends, and score its hidden test split. We cut at the idiom, and hold rows out.
  bart_mnli: The authors give BART-MNLI a new two-way head. We keep its own.
  mistral: &prompt The authors give Mistral no prompt. We put the texts inside a question.
  mistral_ft: *prompt
