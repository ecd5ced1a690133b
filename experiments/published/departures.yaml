# Where a job still differs from what a paper says or its authors did, even on the paper's own settings.
# A report prints `says` for a run whose config has, for every key under `when`, one of the listed values, and has none
# of those under `unless`. docs/reference/departures.md has the whole comparison.
abductive: # beside the verdicts
  - when: {system: [imsl]}
    says: IMSL's paper chose its settings on test. It gives no number of epochs, so we take that to be three.
  - when: {system: [imsl]}
    says: IMSL's paper says that its “batch size is fixed at 1”. We read that as one story on each of its four GPUs.
  - when: {system: [roberta]}
    says: RoBERTa's published figure comes with no recipe, so we take that of ART's BERT baseline for the paper's.
  - when: {system: [l2r2], checkpoint.select: [last]}
    says: L2R2's authors keep the best checkpoint on dev, and go on from it at lower rates. We keep the last.
  - when: {system: [l2r2], checkpoint.select: [best]}
    says: L2R2's authors go on from their best checkpoint at lower rates. We do not.
  - when: {system: [mhka], tuning.method: [full]}
    says: MHKA's code trains only the backbone. We train all weights, on a schedule of our own.
  - when: {system: [mhka]}
    unless: {tuning.method: [full]}
    says: MHKA's code trains only the backbone. We train its new layers, on a schedule of our own.

context: # beside the verdicts
  - says: The authors' code cleans punctuation and case. We leave the texts as they are.
  - unless: &untrained {trainer.max_epochs: [0], trainer.max_steps: [0]}
    says: The authors' code trains with binary cross-entropy. We use a softmax.
  - when: {checkpoint.select: [best]}
    unless: *untrained
    says: The authors' code trains on all rows, and takes the last epoch. We choose the epoch on held-out rows.
  - when: {checkpoint.select: [last]}
    unless: {trainer.max_epochs: [0], trainer.max_steps: [0], data.validation_share: [0]}
    says: The authors' code trains on all rows. We hold some out for validation.
  - when: {data.name: [fnb]}
    says: The authors score FNB's test split and leave its tags in. We take them out, and score dev unless given the labels.
  - when: {data.name: [flute]}
    says: The authors cut FLUTE by shared ends. We cut at the idiom.
  - when: {data.name: [flute], data.test_path: [null]}
    says: The authors score FLUTE's hidden test split. We hold training rows out in its place.
  - when: {system: [bart_mnli]}
    says: The authors give BART-MNLI a new two-way head. We keep its own.
  - when: {system: [bart_iekg, bart_mnli_iekg]}
    says: The authors take their IEKG models ready-made from Zeng et al. (2023). We inject the knowledge ourselves.
  - when: {system: [mistral, mistral_ft]}
    says: The authors give Mistral no prompt. We put the texts inside a question.

shuffling: # beside the figures of the context study for a shuffled context
  - when: {data.protocol: [paper]}
    says: >-
      The paper says that all the words of the context are permuted. Under the paper protocol we do as its authors' code
      does, and shuffle only the text with the idiom, each side of the idiom apart.
