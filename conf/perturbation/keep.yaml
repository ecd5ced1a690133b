_target_: context_probe.perturbations.Keep
protocol: ${data.protocol}
percent: 50
