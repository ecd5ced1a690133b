# What a Hydra launcher sweeps over: the number of a job that imsl has composed already.
job: ??? # from 0
