defaults:
  - _self_
  - scale: small
  - data: impli
  - perturbation: none

idiom: kept
seed: 42
format: text # or jsonl
limit: null
