"""Commonsense inferences for MHKA: their file, their generation, and the system that reads them."""
