defaults:
  - _self_
  - scale: small
  - data: impli
  - perturbation: none

study: context # names the record that gives its exhibits, and loads its models
idiom: kept # or random, which replaces it with random letters
seed: 42 # of shuffling and random strings
format: text # or jsonl
limit: null # how many examples; 8 as text and all as jsonl by default
