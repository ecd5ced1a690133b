"""Which sentences of the context each answer rests on. See docs/reference/attribution.md."""
