"""What can be seen to be wrong with a data set without training a model on it."""
