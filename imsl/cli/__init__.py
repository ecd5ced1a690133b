"""One module for each verb. Its `run` calls the library, prints, and may return an exit status."""
