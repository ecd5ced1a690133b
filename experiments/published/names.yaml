# What reports call the choices of the config groups. A choice that is not here keeps its own name.
corpora:
  impli: IMPLI
  fnb: FNB
  flute: FLUTE
  magpie: MAGPIE
  snli_revised: revised SNLI
abductive:
  majority: Majority
  gpt: GPT
  bert: BERT
  roberta: RoBERTa
  l2r2: L2R2
  mhka: MHKA
  imsl: IMSL
  bilstm: BiLSTM
  set_attention: set attention
  knowledge_attention: knowledge attention
  joint_softmax_focal: joint softmax focal
  pair_cross_entropy: cross-entropy
  cross_entropy: softmax cross-entropy
  list_net: ListNet
  list_mle: ListMLE
  approx_ndcg: ApproxNDCG
  rank_net: RankNet
  lambda_rank: LambdaRank
context: # in the order of the tables
  bart: BART
  bart_iekg: BART-IEKG
  bart_mnli: BART-MNLI
  bart_mnli_iekg: BART-MNLI-IEKG
  mistral: Mistral
  mistral_ft: Mistral-FT
  pier: PIER+
  mistral_likelihood: Mistral-likelihood
  mistral_lora: Mistral-LoRA
