_target_: context_probe.perturbations.Intact
protocol: ${data.protocol}
