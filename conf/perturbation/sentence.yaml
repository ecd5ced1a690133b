_target_: context_probe.perturbations.Sentence
protocol: ${data.protocol}
