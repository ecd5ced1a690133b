"""The classifiers that only the context paper has. The others are in `imsl.systems`."""
