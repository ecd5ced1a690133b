"""Which config keys say nothing about a result. Both a job's identity and a report's grouping leave them out."""

# The starts of keys: where a run goes, how it is watched and kept, and how it is started.
NO_EFFECT = (
    "output", "report", "rerun", "dry_run", "placement", "trust_code", "logger.", "checkpoint.every_",
    "checkpoint.keep", "trainer.enable_", "trainer.log_every_n_steps", "backbone.cache_gb",
)  # fmt: skip
