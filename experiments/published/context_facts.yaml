# Quoted from Cheng and Bhat 2024. See README.md.
indicative_words: # Table 3: word, P(class | word), count in the class
  entailment:
    [[thumb, 1.00, 4], [tune, 0.86, 6], [round, 0.80, 4], [rule, 0.75, 6], [mind, 0.60, 6],
     [open, 0.57, 4], [set, 0.57, 4], [have, 0.57, 4], [time, 0.57, 8], [fall, 0.57, 8]]
  non_entailment:
    [[turn, 0.36, 4], [break, 0.35, 8], [give, 0.35, 9], [board, 0.33, 4], [throw, 0.33, 4],
     [someone, 0.32, 11], [as, 0.31, 4], [make, 0.30, 7], [do, 0.29, 5], [face, 0.29, 5]]
  antonym:
    [[light, 0.46, 6], [see, 0.44, 4], [terms, 0.43, 6], [stand, 0.42, 5], [under, 0.42, 5],
     [over, 0.42, 5], [behind, 0.42, 5], [hand, 0.41, 9], [strength, 0.40, 4], [play, 0.40, 4]]
sample_length: # Table 4. A bin ends at its edge; a further count is for the rest
  unit: Words in the premise
  remark: The paper calls its lengths characters, but its counts fit words.
  edges: [10, 20, 30, 40, 50, 60, 70, 80, 90, 100]
  entailment: [45, 145, 148, 103, 41, 27, 12, 3, 2, 1, 1]
  non_entailment: [64, 174, 181, 117, 50, 27, 11, 3, 1, 1, 0]
idiom_length: # Table 5
  unit: Characters in the idiom
  remark: An idiom is its dictionary form where that is known, and otherwise its span.
  edges: [10, 20, 30, 40]
  entailment: [103, 382, 42, 1]
  non_entailment: [118, 451, 59, 1]
idiom_multiplicity: # Table 6
  unit: Examples with the idiom
  remark: Idioms are told apart by their dictionary form where that is known, and otherwise by span.
  edges: [2, 4, 6, 8, 10]
  entailment: [126, 178, 111, 32, 8, 12]
  non_entailment: [122, 242, 159, 41, 11, 17]
hyperparameters: # learning rate, batch size, weight decay
  fnb: # Table 7
    BART: [1.37e-5, 32, 0.01]
    BART-IEKG: [1.31, 32, 0.01] # as printed
    Mistral: [null, 8, null]
    Mistral-FT: [2.0e-5, 8, 0.01]
    PIER+: [2.0e-5, 32, 0.01]
  impli: &appendix_d
    BART: &usual [2.0e-5, 32, 0.01]
    BART-IEKG: *usual
    BART-MNLI: *usual
    BART-MNLI-IEKG: *usual
    Mistral: [null, 8, null]
    Mistral-FT: [2.0e-5, 8, 0.01]
    PIER+: *usual
  flute:
    <<: *appendix_d
    BART: [2.0e-5, 8, 0.01]
idiomaticity: {impli: 84.64, fnb: 88.31} # Section 3.4, in percent
class_sizes: # of the evaluation sets, in the order of the columns of context_probe.csv
  impli: {entailment: 528, non_entailment: 254, antonym: 375}
  fnb: {correct: 1542, incorrect: 1542}
  flute: {entailment: 125, contradiction: 125}
other_examples: # our note under the tables of a corpus whose test labels are not public
  fnb: The paper scored 3,084 test examples whose labels are withheld, so its figures are for other examples unless you supplied those labels.
  flute: The paper scored 250 test examples whose labels are withheld, so its figures are for other examples unless you supplied that file.

# The note under Table 7.
hyperparameter_remarks:
  impli: &in_appendix For this corpus, the paper gives its settings in Appendix D and not in Table 7.
  flute: *in_appendix
  fnb: >-
    The paper searched rates from 1e-5 to 5e-5 and batch sizes from 4 to 64. Its rate of 1.31 for BART-IEKG
    lies outside that range, and is taken to mean 1.31e-5.
