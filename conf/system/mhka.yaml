# @package _global_
# Paul and Frank 2020: commonsense inferences refine the encoder's states.
defaults:
  - imsl
  - _self_
  - override /head: knowledge_attention
  - override /loss: pair_cross_entropy
  - override /recipe: mhka

system: mhka # its name in runs and reports
published_recipe: null # its own recipe is the published one
task:
  _target_: imsl.abductive.knowledge.mhka.Mhka # the system's class
knowledge:
  path: null # a knowledge file; without one, the generator makes the inferences
  generator: ${by:scale,{paper:google/flan-t5-base, other:google/flan-t5-small}} # any sequence-to-sequence model
  prompt: question # question for an instruction-tuned model, or comet
  relations: ${by:scale,{paper:[xIntent,xNeed,xAttr,xReact,xWant,xEffect,oReact,oWant,oEffect], small:[xEffect], demo:[xIntent,xNeed,xAttr,xReact,xWant,xEffect,oReact,oWant,oEffect]}} # which of ATOMIC's
  max_new_tokens: ${by:scale,{paper:16, other:8}} # of one inference
  batch_size: 256 # prompts that are answered at once
  max_tokens: 1024 # of all the inferences about one hypothesis and its observations
