"""Tables, downloads, splits, tokens, metrics, run folders and the cache. No torch."""
