# @package _global_
# Li et al. 2021: the BiLSTM head and the joint softmax focal loss, which are the defaults.
system: imsl # its name in runs and reports
preset:
  published_recipe: paper # what recipe=published stands for
  default_for_shape:
    choice: ${oc.select:preset.system,null} # the system for such data, if none is typed; null is this one
    classification: ${oc.select:preset.system,classifier} # the system for such data, if none is typed
