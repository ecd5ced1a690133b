"""Abductive reasoning on ART, and the core that both studies share."""
