"""`imsl predict`: one pass to check the input, and one to score it."""
