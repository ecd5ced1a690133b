"""Which hypothesis best explains two observations? IMSL and its rivals on ART."""
