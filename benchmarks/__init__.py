"""This project beside the Trainer of transformers. See docs/reference/performance.md."""
