# @package _global_
# Real data, and what two CPU cores can train in half an hour: a large model that trains little. All systems share
# these settings, which were chosen for IMSL on held-out training stories (docs/results.md).
scale: small
preset:
  source: real
  tuning: top
  layers: 6
  dropout: 0.0
  max_stories: 2000
  max_rows: 1
  stories_per_step: 8
  rows_per_step: 8
  tokens: null
  evaluation_tokens: 2048
  lr: 1.0e-4
  head_lr: 1.0e-3
  epochs: 1
  roberta: cross-encoder/nli-deberta-v3-large
  bert: google/bert_uncased_L-2_H-128_A-2
  gpt: distilbert/distilgpt2
  generator: google/flan-t5-small
  inference_tokens: 8
  bart: facebook/bart-base
  mistral: HuggingFaceTB/SmolLM2-135M-Instruct
