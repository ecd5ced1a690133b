_target_: context_probe.perturbations.Sentence
protocol: ${oc.select:data.protocol,corrected}
