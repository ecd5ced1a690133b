# @package _global_
# The papers' models, data and recipes. `preset` is only looked up by other files, and is not stored.
scale: paper # its name in runs and reports
preset:
  source: real # real data, or the embedded samples
  tokens: null # batch.tokens
  evaluation_tokens: 16384 # batch.evaluation_tokens
  roberta: FacebookAI/roberta-large # the backbone where the paper has RoBERTa-large
  bert: google-bert/bert-large-uncased # where it has BERT-large
  gpt: openai-community/openai-gpt # where it has GPT
  generator: google/flan-t5-base # knowledge.generator
  classifier: FacebookAI/roberta-large # the backbone of system=classifier and system=multiple_choice
  encoder: FacebookAI/roberta-large # the backbone of system=phrase
  bart: facebook/bart-large # where the context paper has BART-large
  mistral: mistralai/Mistral-7B-v0.1 # where it has Mistral-7B
