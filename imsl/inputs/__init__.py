"""From a job's config to the examples that it trains on and scores. Nothing here needs a model."""
