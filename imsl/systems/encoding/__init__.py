"""The token sequences that encoders and decoders are given for an example."""
