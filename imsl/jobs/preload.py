"""The slow imports of a job, and the settings that keep those libraries' chatter off the screen."""

import gc
import logging
import os
import warnings

from imsl.jobs import signals

# The fork server holds stop signals back. What it forks must get them, also if it is a user's own process.
os.register_at_fork(after_in_child=signals.let_through)

# The imports make a million objects that live for good. Looking them over for garbage would slow the imports,
# stall a training step now and then, and hold up each process's exit.
gc.disable()
try:
    import transformers

    import imsl.jobs.checks
    import imsl.jobs.worker  # noqa: F401
finally:
    gc.freeze()
    gc.enable()

transformers.utils.logging.disable_progress_bar()
for name in ("lightning", "lightning.pytorch", "lightning.fabric"):
    logging.getLogger(name).setLevel(logging.WARNING)
for advice in (
    ".*isinstance.treespec, LeafSpec",
    ".*smaller than the logging interval",
    ".*module.s. in eval mode",  # frozen parts are meant to be
    ".*resuming from a checkpoint that ended before the epoch ended",  # the loader finds its place from the step
    ".*Total length of .* is zero",
    ".*`srun` command is available",
    ".*(gradient_checkpointing|broadcast_buffers).* is deprecated",  # our oldest supported versions have no other name
    ".*GPU available but not used",
    ".*AccumulateGrad node's stream does not match",  # a CUDA graph is captured on a stream of its own
    ".*fan_in_fan_out is set to False",  # PEFT sets it right by itself
):
    warnings.filterwarnings("ignore", advice)
