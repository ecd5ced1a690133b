_target_: context_probe.perturbations.Shuffle
protocol: ${oc.select:data.protocol,corrected}
