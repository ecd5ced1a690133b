_target_: context_probe.perturbations.Shuffle
protocol: ${data.protocol}
