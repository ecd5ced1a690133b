"""Finding where a phrase stands in a text: from tags, from its name, or from how two texts differ."""
