"""This project beside the Trainer of transformers. See docs/performance.md."""
