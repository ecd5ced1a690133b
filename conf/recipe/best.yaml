# @package _global_
# Our recipe for the highest accuracy on ART. It trains on all the data with a GPU, and for some hours on two cores.
# docs/reference/results.md says how it was chosen, and what its backbone was trained on.
recipe: best # its name in runs and reports
scale_without_gpu: small # what scale=auto becomes on a machine that has none
default_encoder: ${by:scale,{demo:cross-encoder/nli-deberta-v3-base, other:MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli}} # the backbone of IMSL and `ranker`, unless backbone.name is typed
stories:
  max_stories: null # to train on, the same ones for every seed; null is all
tuning:
  layers: ${by:scale,{demo:3, other:12}} # how many `top` tunes
batch:
  size: ${unless:${batch.tokens},${by:scale,{small:16, other:4}}} # examples in a step, over all devices
optimizer:
  lr: ${by:scale,{paper:5.0e-6, other:5.0e-5}} # the peak learning rate of pretrained weights
trainer:
  max_epochs: ${by:scale,{paper:2, other:1}} # passes over the training data; 0 trains nothing
