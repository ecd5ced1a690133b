"""One module for each verb: `CONFIG` names its Hydra config, and `run` calls the library and prints."""
