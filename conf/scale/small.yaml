# @package _global_
# Real data and small models, for a CPU. The rates that the papers give their large models would
# teach these nothing, so all systems share the rates and epochs below.
scale: small
preset:
  source: real
  tokens: 2048
  evaluation_tokens: 2048
  lr: 1.0e-4
  head_lr: 1.0e-3
  epochs: 1
  roberta: sentence-transformers/all-MiniLM-L6-v2
  bert: google/bert_uncased_L-2_H-128_A-2
  gpt: distilbert/distilgpt2
  generator: google/flan-t5-small
  inference_tokens: 8
  bart: facebook/bart-base
  mistral: HuggingFaceTB/SmolLM2-135M-Instruct
