# What the page explains, where it first occurs. A meaning must be clear without the other entries.
#
# pattern:  A regular expression for the term, as whole words. It is looked for in the page's sentences and in the
#           titles of its tables, and never in the examples.
# in_names: Whether it is also looked for in the names of systems, which otherwise count as the user's words.
terms:
  # Statistics
  95% interval:
    pattern: 95% intervals?
    meaning: The range in which the true figure probably lies. The wider it is, the less the examples can tell.
  points:
    pattern: in points|[-+]?[\d.]+ points
    meaning: Percentage points. From 70% to 75% is a gain of 5 points.
  best constant answer:
    pattern: constant answer|Constant|Best constant
    meaning: Giving every example the commonest right answer, without reading it.
  seed:
    pattern: "[Ss]eeds?"
    meaning: The number that fixes a run's random choices. Runs with several seeds show how much of a result is luck.
  paired:
    pattern: "[Pp]aired"
    meaning: Compared example by example, on the same examples.
  cluster:
    pattern: "[Cc]luster(s|ed)?"
    meaning: Examples that are not independent, such as those that share a text. Tests take them as one unit.
  p:
    pattern: p [=<]
    meaning: How often luck alone would give so large a difference. Below 0.05, it is called clear.
  Holm p:
    pattern: Holm|Holm's
    meaning: >-
      How often luck alone would give so large a difference, raised by Holm's method because several were tested.
      Below 0.05, the difference is called clear.
  McNemar p:
    pattern: McNemar|McNemar's
    meaning: A test of whether one of two systems is right more often, on the examples where only one is right.
  z-test:
    pattern: z-test
    meaning: The context paper's own test. It calls too many differences clear, so no verdict here uses it.
  z:
    pattern: z
    meaning: By how many standard errors a share differs from the expected one. Luck seldom gives more than 3.
  detectable:
    pattern: "[Dd]etectable"
    meaning: The smallest true difference that these runs would show four times in five. Smaller ones may be missed.
  cross-validation:
    pattern: "[Cc]ross-validat(ed|ion)|folds"
    meaning: The rows are divided into parts, called folds. Each is scored by a model that was trained on the others.

  # Metrics
  AUC:
    pattern: AUC|auc
    meaning: How often a right candidate scores above a wrong one, across all examples. Guessing gets 50%.
  centred AUC:
    pattern: "[Cc]entred[ _](AUC|auc)"
    meaning: >-
      How often a right candidate scores above a wrong one, once each example's mean score is taken from its scores.
  flips:
    pattern: "[Ff]lips"
    meaning: The share of the answers that change when the input is changed or reordered, for better or for worse.
  flip rate:
    pattern: "[Ff]lip[ _]rate"
    meaning: The share of the answers that change when the candidates are given in reverse. Less is better.
  macro-F1:
    pattern: "[Mm]acro[-_ ][Ff]1"
    meaning: >-
      For each class, how fully and how precisely the model finds it, averaged so that rare classes count as much as
      common ones.
  F1:
    pattern: F1|f1
    meaning: One figure for how much of what is right was found, and how much of what was found is right.
  calibration error:
    pattern: "[Cc]alibration[ _]error"
    meaning: The mean gap between how sure the model is and how often it is right. Less is better.
  confusion matrix:
    pattern: confusion matrix
    meaning: For each true class, how often the model gave each answer.
  exact match:
    pattern: "[Ee]xact[ _]match(es)?"
    meaning: The share of the answers that equal an accepted one, apart from case, punctuation and articles.
  normalised accuracy:
    pattern: acc_norm|(character|[Nn]ormalised)[ _]accuracy
    meaning: Accuracy once each candidate's score is divided by its length, so that long ones are not put last.
  PMI accuracy:
    pattern: acc_mutual_info|(PMI|pmi)[ _]accuracy
    meaning: Accuracy when a candidate scores by how much likelier the question makes it.
  pair accuracy:
    pattern: "[Pp]air[ _]accuracy"
    meaning: The share of the groups of near-equal examples in which the model gets every example right.
  ordered share:
    pattern: "[Oo]rdered[ _]share"
    meaning: >-
      The share of the pairs of near-equal examples whose scores are in the right order, even if an answer is wrong.
  bits:
    pattern: "[Bb]its"
    meaning: How much the context helps. One bit means that it doubles the probability of the right answer.
  p, whole and p, partial:
    pattern: p, (whole|partial)
    meaning: The probability of the right answer, under a model of the whole input or of the input without its context.
  log-odds:
    pattern: log-odds
    meaning: The logarithm of an answer's probability divided by that of all the other answers.

  # Data
  stand-in:
    pattern: "[Ss]tand-ins?|stands? in for"
    meaning: A smaller model or data set, used in place of the real one. Its results may not hold for the real one.
  intact:
    pattern: "[Ii]ntact"
    meaning: &intact The input as it is, with no change.
  partial input:
    pattern: "[Pp]artial (input|model)|Partial"
    meaning: An example without its context. If that is enough to answer it, the data has a shortcut.
  contrast set:
    pattern: "[Cc]ontrast (sets?|groups?)|(of|on) contrast|contrast_dev"
    meaning: >-
      Groups of near-equal examples whose right answers differ. Only a model that reads the difference gets a whole
      group right.
  dev:
    pattern: "[Dd]ev"
    meaning: The development examples. They are not trained on, and serve to choose settings.
  held-out:
    pattern: "[Hh]eld-out"
    meaning: Kept out of training, so that a model can be scored on it.
  silver and gold:
    pattern: (silver|gold) (pairs?|files?|examples?|rows?)|(Silver|Gold)(?=:)|held-out silver
    meaning: IMPLI's silver examples were made by a program, and are trained on. Its gold ones were written by people.
  protocol:
    pattern: Protocol|(paper|corrected) protocol
    meaning: How the data is prepared. “paper” keeps the faults of the paper's rules, and “corrected” mends them.
  MAGPIE:
    pattern: counts (are|come) from (the embedded stand-in for )?MAGPIE
    meaning: A corpus of English sentences with idioms. An idiom's count is the number of its sentences there.
  COCA:
    pattern: COCA
    meaning: The Corpus of Contemporary American English.
  data map:
    pattern: data map
    meaning: A plot of the training examples, by how likely the model found their labels and how much that varied.

  # Models
  backbone:
    pattern: "[Bb]ackbones?"
    meaning: The pretrained model that a system is built on.
  BiLSTM:
    pattern: BiLSTM
    meaning: A layer that reads the candidates in both directions, so that the score of each depends on the others.
    in_names: true
  focal loss:
    pattern: focal loss
    meaning: An aim of training that gives more weight to the examples which the model still gets wrong.
  bag of words:
    pattern: bag of words
    meaning: A simple model that knows only which words occur, and not their order.
    in_names: true
  ensemble:
    pattern: ensemble
    meaning: The answers that several runs give together, by the mean of their probabilities.
    in_names: true
  trained under:
    pattern: "[Tt]rained under"
    meaning: The model was trained on input that was changed in the named way, and not on the whole input.
    in_names: true
  repair:
    pattern: "[Rr]epairs?|repair=\\w+"
    meaning: A way of training that is meant to make a model read the context and not lean on a shortcut.
    in_names: true
  threshold moved:
    pattern: threshold moved
    meaning: The plainly trained model, with only the score at which its answer changes adjusted. It is a control.
    in_names: true
  class_weights:
    pattern: (repair=)?class_weights
    meaning: Training in which every class has the same total weight. It is a control, which knows nothing of context.
    in_names: true
  resample:
    pattern: (repair=)?resample
    meaning: Training that draws more often the examples which cannot be answered without their context.
    in_names: true
  reweight:
    pattern: (repair=)?reweight
    meaning: Training that gives more weight to the examples which cannot be answered without their context.
    in_names: true
  experts:
    pattern: (repair=)?experts
    meaning: Training beside a model of the shortcut, so that the main model must learn what the shortcut misses.
    in_names: true
  filter:
    pattern: repair=filter|(?m:^filter$)
    meaning: Training without the examples that are easiest to answer without their context.
    in_names: true
  swap:
    pattern: repair=swap|(?m:^swap$)
    meaning: Training with added copies of examples, which have another's context and the default class as their label.
    in_names: true

# The pattern of a condition must match its whole name, apart from an ending `_random`. The first that does counts.
# The page shows the name itself, and \1 in a meaning is what the pattern's first group has matched.
conditions:
  intact:
    pattern: intact
    meaning: *intact
  partial:
    pattern: partial|remove_context
    meaning: The context is taken away.
  swap_N:
    pattern: swap_(\d+|context)
    meaning: The context is replaced by that of another example, which is drawn at random.
  remove:
    pattern: remove
    meaning: All the words around the marked phrase are taken away.
  shuffle:
    pattern: shuffle|shuffle_context
    meaning: The words of the context are put in a random order.
  sentence:
    pattern: sentence
    meaning: Only the sentence with the marked phrase is kept.
  keep_PERCENT:
    pattern: keep_(\d+)
    meaning: Only the last \1% of the words are kept.
  random:
    pattern: random
    meaning: The marked phrase is replaced by random letters.
  substitute:
    pattern: substitute
    meaning: The answer in the passage is replaced by another, which then counts as the right one.
  remove_both:
    pattern: remove_both
    meaning: Both parts of the context are taken away.
  shuffle_both:
    pattern: shuffle_both
    meaning: The words of both parts of the context are put in a random order.
  swap_both:
    pattern: swap_both
    meaning: Both parts of the context are replaced by those of another example.
  remove_FIELD:
    pattern: remove_(\w+)
    meaning: The part of the input that is called “\1” is taken away.
  shuffle_FIELD:
    pattern: shuffle_(\w+)
    meaning: The words of the part that is called “\1” are put in a random order.
  swap_FIELD:
    pattern: swap_(\w+)
    meaning: The part that is called “\1” is replaced by that of another example.
