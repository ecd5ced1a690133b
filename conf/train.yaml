# A later group overrides an earlier one, and the command line overrides all. docs/reference/settings.md says more.
# A value such as ${by:scale,{paper:3, other:1}} is the entry for the job's `scale`, or else the last entry.
defaults:
  - _self_
  - scale: auto
  - logger: wandb
  - callbacks: null
  - optimizer: adamw
  - perturbation: null
  - shape: choice
  - data: art
  - repair: none
  - head: null
  - loss: null
  - recipe: fast
  - system: imsl

verb: train # the command, which a few defaults go by
scale_without_gpu: demo # what scale=auto becomes on a machine that has none
default_encoder: ${by:scale,{paper:FacebookAI/roberta-large, small:MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli, demo:cross-encoder/nli-deberta-v3-base}} # the backbone of IMSL and `ranker`, unless backbone.name is typed
seed: 0 # of the new weights, the order of the data, dropout and perturbations
output: runs # the folder that gets a run folder for each job
execution: auto # packed (no padding) or padded; auto packs the models that can be
placement: ddp # ddp gives each job all devices; per_device runs a job on each device
evaluate: null # the splits to score, such as [dev]; all by default
conditions: null # those to score under, such as [remove_context]; by default the paper's on idioms, all for a probe, and else none
limit: null # score only so many examples of each split
rerun: false # train a finished job again
dry_run: false # check the jobs and list them, and train nothing
init: null # a run or an export whose backbone and head training starts from
revisions: [] # NAME@COMMIT for any hub model; by default, the commit that `output` first used
objective: null # the metric that a sweeper is told; validation/accuracy by default
trust_code: false # allow a stored model or run to name code from outside this project

context: # docs/reference/conditions.md says what each corpus has by default
  field: null # the field that the partial input lacks, and that a swap replaces
  default_class: null # the right label when the context has nothing to do with the rest

partial: # the model of the partial input that a repair uses
  folds: 3 # each is predicted by a model that is trained on the others
  seed: 0 # its own, so that all the seeds of a sweep share it

data_map:
  points: 0 # how often the training examples are scored during training, for data_map.json
  examples: null # only so many of them

backbone:
  name: ??? # a hub id, or a folder written by save_pretrained
  revision: null # a branch, tag or commit on the hub; main takes the latest
  published: null # the paper's model; any other is reported as a stand-in
  pooling: auto # mean, sum, first or last; auto is last for a decoder and else mean
  max_length: auto # the most tokens in an input; auto is the model's limit
  dropout: null # every dropout rate in the backbone; null keeps the model's own
  gradient_checkpointing: false # recompute activations, to save memory
  compile: true # on a GPU, compile the layers inside CUDA graphs
  cuda_graph: true # on a GPU, replay training steps as CUDA graphs
  kernels: auto # for float32 on a CPU: default or onednn; auto goes by the processor
  cache_gb: 20 # the limit for all cached states of frozen layers; 0 caches none

tuning:
  method: full # or top, lora or head
  layers: ${by:scale,{paper:6, small:6, demo:3}} # how many `top` tunes
  rank: 8 # of LoRA

batch:
  tokens: null # of a pack on each device, for steps that have no size
  size: null # examples in a step, over all devices
  evaluation_tokens: ${by:scale,{paper:16384, other:2048}} # in a pack that is only scored

optimizer:
  lr: ??? # the peak learning rate of pretrained weights
  head_lr: ${by:scale,{paper:null, other:1.0e-3}} # that of new weights; null is lr
  weight_decay: 0.01 # not applied to biases and norms
  warmup: 0.06 # the share of the steps over which the rate rises
  schedule: linear # after the warm-up: a linear decay, or constant

checkpoint:
  select: last # the weights to end with: last, or best on the validation split
  keep: true # store the trained weights in the run
  every_minutes: 10 # between the checkpoints that a stopped job resumes from
  every_steps: null # also write one after so many steps

trainer:
  accelerator: auto # cpu or gpu; auto takes a GPU if there is one
  devices: auto # a number, or a list of GPUs; auto is every GPU, or one CPU process
  num_nodes: 1 # set by torchrun
  strategy: auto # ddp; auto is ddp on several devices
  precision: auto # 32-true, bf16-mixed or 16-mixed; auto goes by the hardware
  max_epochs: ??? # passes over the training data; 0 trains nothing
  max_steps: -1 # stop after so many optimiser steps; -1 is no limit
  accumulate_grad_batches: 1 # batches that make one step
  gradient_clip_val: 1.0 # the largest norm of the gradient
  log_every_n_steps: 10 # how often the loss is read and logged
  num_sanity_val_steps: 0 # validation batches to try before training
  enable_progress_bar: true # show the progress of each job
  enable_model_summary: false # print the model's parts before training
