# @package _global_
# The papers' models, data and recipes. `preset` is only looked up by other files, and is not stored.
scale: paper
preset:
  source: real
  tokens: null
  evaluation_tokens: 16384
  roberta: FacebookAI/roberta-large
  bert: google-bert/bert-large-uncased
  gpt: openai-community/openai-gpt
  generator: google/flan-t5-base
  bart: facebook/bart-large
  mistral: mistralai/Mistral-7B-v0.1
