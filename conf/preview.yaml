defaults:
  - _self_
  - scale: small
  - data: impli
  - perturbation: none

study: ${oc.select:preset.studies.${oc.select:data.name,other},context} # names the record that shows the examples
preset:
  studies:
    art: abductive # for this data
    stories: abductive # for this data
idiom: kept # or random, which replaces it with random letters
seed: 42 # of shuffling and random strings
format: text # or jsonl
limit: null # how many examples; 8 as text and all as jsonl by default
