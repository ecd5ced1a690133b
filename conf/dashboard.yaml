defaults:
  - _self_
  - logger: wandb

name: imsl
output: runs/reports/dashboard.json
