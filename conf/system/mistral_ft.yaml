# @package _global_
# A frozen decoder, with a head trained on its last token.
defaults:
  - bart
  - _self_

system: mistral_ft # its name in runs and reports
backbone:
  name: ${by:scale,{paper:mistralai/Mistral-7B-v0.1, other:HuggingFaceTB/SmolLM2-135M-Instruct}} # a hub id, or a folder written by save_pretrained
  published: mistralai/Mistral-7B-v0.1 # the paper's model; any other is reported as a stand-in
tuning:
  method: head # full, top, lora or head
batch:
  size: 8 # examples in a step, over all devices
