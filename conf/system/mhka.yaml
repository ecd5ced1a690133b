# @package _global_
# Paul and Frank 2020: commonsense inferences refine the encoder's states.
defaults:
  - override /head: knowledge_attention
  - override /loss: pair_cross_entropy
  - override /recipe: mhka

system: mhka
task:
  _target_: imsl.abductive.knowledge.mhka.MhkaTask
knowledge:
  path: null # a knowledge file; without one, the generator makes the inferences
  generator: ${preset.generator}
  prompt: question
  relations: [xIntent, xNeed, xAttr, xReact, xWant, xEffect, oReact, oWant, oEffect]
  max_new_tokens: ${oc.select:preset.inference_tokens,16}
  batch_size: 256
  max_tokens: 1024
