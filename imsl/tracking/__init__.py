"""How jobs find their place in Weights & Biases."""
