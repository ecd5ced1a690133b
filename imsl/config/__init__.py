"""The typed config, and the objects that it names. No torch."""
