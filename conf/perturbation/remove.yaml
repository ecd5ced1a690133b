_target_: context_probe.perturbations.Remove
protocol: ${oc.select:data.protocol,corrected}
