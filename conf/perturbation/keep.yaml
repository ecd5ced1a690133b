_target_: context_probe.perturbations.Keep
protocol: ${oc.select:data.protocol,corrected}
percent: 50
