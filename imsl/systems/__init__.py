"""Systems turn examples into predictions. Each file holds one kind, and `task._target_` names its class."""
