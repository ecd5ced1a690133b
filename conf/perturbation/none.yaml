_target_: context_probe.perturbations.Intact # a function of an example and a seed
protocol: ${oc.select:data.protocol,corrected} # paper or corrected, as the data has it
