_target_: torch.optim.SGD # any optimiser that takes groups of parameters
momentum: 0.9 # the share of the last update that is added to the next
