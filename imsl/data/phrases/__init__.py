"""Finding a marked or named phrase in a text."""
