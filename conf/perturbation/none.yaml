_target_: context_probe.perturbations.Intact
protocol: ${oc.select:data.protocol,corrected}
