"""The library: what the verbs do, as functions."""
