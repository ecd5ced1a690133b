"""What both studies share: files, records, batching, backbones and the training loop."""
