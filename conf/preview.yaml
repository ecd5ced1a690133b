defaults:
  - _self_
  - scale: small
  - perturbation: none
  - shape: choice
  - data: impli

idiom: kept # or random, which replaces it with random letters
seed: 42 # of shuffling and random strings
format: text # or jsonl
limit: null # how many examples; 8 as text and all as jsonl by default
