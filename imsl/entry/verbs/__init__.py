"""One module for each verb: `CONFIG` names its Hydra config, and `run` returns its exit status."""
