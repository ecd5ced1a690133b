# @package _global_
# A frozen decoder, with a head trained on its last token.
defaults:
  - bart
  - _self_

system: mistral_ft
backbone:
  name: ${preset.mistral}
  published: mistralai/Mistral-7B-v0.1
tuning:
  method: head
batch:
  size: 8
