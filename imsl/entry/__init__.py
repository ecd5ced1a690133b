"""The command line: verbs, sweeps, and the processes of a job."""
