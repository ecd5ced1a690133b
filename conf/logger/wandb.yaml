project: ${oc.env:WANDB_PROJECT,imsl}
entity: ${oc.env:WANDB_ENTITY,null}
group: null # one for each command by default
tags: []
mode: auto # online if you have logged in, else offline
