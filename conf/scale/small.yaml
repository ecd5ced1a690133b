# @package _global_
# Real data and small models, for a CPU. The rates that the papers give their large models would
# teach these nothing, so all systems share the rates and epochs below.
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
  lr: 3.0e-5
  head_lr: 1.0e-3
  epochs: 1
  roberta: cross-encoder/nli-deberta-v3-large
  bert: google/bert_uncased_L-2_H-128_A-2
  gpt: distilbert/distilgpt2
  generator: google/flan-t5-small
  inference_tokens: 8
  bart: facebook/bart-base
  mistral: HuggingFaceTB/SmolLM2-135M-Instruct
