"""The classifiers of the study, each a task that `task._target_` can name."""
