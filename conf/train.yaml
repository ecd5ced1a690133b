# docs/configuration.md explains every key.
defaults:
  - _self_
  - scale: auto
  - logger: wandb
  - study: abductive
  - data: art
  - perturbation: null
  - head: bilstm
  - loss: joint_softmax_focal
  - recipe: fast
  - system: imsl

seed: 0
output: runs
execution: auto
placement: ddp
evaluate: null
rerun: false
dry_run: false

backbone:
  name: ???
  published: null
  pooling: auto
  max_length: 128
  dropout: null # every dropout rate in the backbone; null keeps the model's own
  gradient_checkpointing: false
  compile: true
  cuda_graph: true
  kernels: auto # for float32 on a CPU: default or onednn; auto goes by the processor
  cache_gb: 20 # the limit for all cached states of frozen layers; 0 caches none

tuning:
  method: full # or top, lora or head
  layers: ${oc.select:preset.layers,6} # how many `top` tunes
  rank: 8 # of LoRA

batch:
  tokens: ${preset.tokens} # of a pack on each device, for steps that have no size
  size: null # examples in a step, over all devices
  evaluation_tokens: ${preset.evaluation_tokens}

optimizer:
  lr: ???
  head_lr: ${oc.select:preset.head_lr,null}
  weight_decay: 0.01
  warmup: 0.06
  schedule: linear

checkpoint:
  select: last
  keep: true
  every_minutes: 10
  every_steps: null

trainer:
  accelerator: auto
  devices: auto
  num_nodes: 1
  strategy: auto
  precision: auto
  max_epochs: ???
  max_steps: -1
  accumulate_grad_batches: 1
  gradient_clip_val: 1.0
  log_every_n_steps: 10
  num_sanity_val_steps: 0
  enable_progress_bar: true
  enable_model_summary: false
