"""Asking a language model without training it: by likelihood in this process, or through a server."""
