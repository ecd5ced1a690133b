project: ${oc.env:WANDB_PROJECT,imsl} # the W&B project
entity: ${oc.env:WANDB_ENTITY,null} # your team; your own account by default
group: null # one for each command by default
tags: [] # for every run
mode: auto # online if you have logged in, else offline
