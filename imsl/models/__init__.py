"""What is done to a pretrained model before it trains: choosing the weights to tune, and keeping its NLI head."""
