defaults:
  - _self_
  - logger: wandb

studies: [abductive, context] # whose sections the workspace has
name: imsl # of the saved view
output: runs/reports/dashboard.json # where the view is also written
