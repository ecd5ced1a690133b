# @package _global_
# Real data, and what two CPU cores can train in half an hour: a large model that trains little. All systems share
# these settings. docs/results.md says how they were chosen, and what the backbone was trained on.
scale: small # its name in runs and reports
preset:
  source: real # real data, or the embedded samples
  tuning: top # tuning.method for systems on stories
  layers: 6 # tuning.layers
  dropout: 0.0 # backbone.dropout for systems on stories
  max_stories: 1250 # stories.max_stories
  max_rows: 2 # stories.max_rows. With one, α would cancel out of the focal loss
  stories_per_step: 5 # batch.size for systems that train on whole stories
  rows_per_step: 8 # batch.size for systems that train on pairs of hypotheses
  tokens: null # batch.tokens
  evaluation_tokens: 2048 # batch.evaluation_tokens
  lr: 1.0e-4 # optimizer.lr for systems on stories
  head_lr: 1.0e-3 # optimizer.head_lr
  warmup: 0.06 # optimizer.warmup for L2R2
  schedule: linear # optimizer.schedule for L2R2
  epochs: 1 # trainer.max_epochs
  roberta: MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli # the backbone where the paper has RoBERTa-large
  bert: google/bert_uncased_L-2_H-128_A-2 # where it has BERT-large
  gpt: distilbert/distilgpt2 # where it has GPT
  generator: google/flan-t5-small # knowledge.generator
  inference_tokens: 8 # knowledge.max_new_tokens
  relations: [xEffect] # knowledge.relations
  graph: stand_in # injection.data.graph
  classifier: FacebookAI/roberta-base # the backbone of system=classifier and system=multiple_choice
  encoder: sentence-transformers/all-MiniLM-L6-v2 # the backbone of system=phrase
  bart: facebook/bart-base # where the context paper has BART-large
  mistral: HuggingFaceTB/SmolLM2-135M-Instruct # where it has Mistral-7B
