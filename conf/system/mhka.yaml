# @package _global_
# Paul and Frank 2020: commonsense inferences refine the encoder's states.
defaults:
  - override /head: knowledge_attention
  - override /loss: pair_cross_entropy
  - override /recipe: mhka

system: mhka # its name in runs and reports
task:
  _target_: imsl.abductive.knowledge.mhka.MhkaTask # the class that builds the data and the model
knowledge:
  path: null # a knowledge file; without one, the generator makes the inferences
  generator: ${preset.generator} # any sequence-to-sequence model
  prompt: question # question for an instruction-tuned model, or comet
  relations: ${oc.select:preset.relations,[xIntent,xNeed,xAttr,xReact,xWant,xEffect,oReact,oWant,oEffect]} # which of ATOMIC's
  max_new_tokens: ${oc.select:preset.inference_tokens,16} # of one inference
  batch_size: 256 # prompts that are answered at once
  max_tokens: 1024 # of all the inferences about one hypothesis and its observations
