_target_: context_probe.perturbations.Remove
protocol: ${data.protocol}
