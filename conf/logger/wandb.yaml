project: ${oc.env:WANDB_PROJECT,imsl} # the W&B project
entity: ${oc.env:WANDB_ENTITY,null} # your team; your own account by default
group: null # WANDB_RUN_GROUP, or else one for each command
tags: [] # for every run, beside WANDB_TAGS
mode: auto # as W&B is set: online if you have logged in, unless `wandb offline` or WANDB_MODE says otherwise
upload_texts: false # true adds a sweep's page, which holds the evaluation texts, and the tables that quote the data
