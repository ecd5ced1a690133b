"""Loading, tuning and saving pretrained models, and running them in the plain way."""
