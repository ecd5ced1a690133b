# docs/reference/audit.md explains the checks.
defaults:
  - _self_
  - scale: small # the real corpus; scale=demo audits the embedded sample
  - perturbation: null
  - shape: choice
  - data: art

output: audit # the folder for audit.json and the page
