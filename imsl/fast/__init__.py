"""Faster ways to the same result, applied to a plain model from outside. `trials` checks each before it is used."""
