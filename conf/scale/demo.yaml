# @package _global_
# The embedded samples and smaller models: minutes on a laptop.
scale: demo
preset:
  source: demo
  tuning: top
  layers: 3
  dropout: 0.0
  rows_per_step: 8
  tokens: null
  evaluation_tokens: 2048
  lr: 1.0e-4
  head_lr: 1.0e-3
  epochs: 1
  roberta: cross-encoder/nli-deberta-v3-base
  bert: google/bert_uncased_L-2_H-128_A-2
  gpt: distilbert/distilgpt2
  generator: google/flan-t5-small
  inference_tokens: 8
  bart: facebook/bart-base
  mistral: HuggingFaceTB/SmolLM2-135M-Instruct
  batch_size: 8
