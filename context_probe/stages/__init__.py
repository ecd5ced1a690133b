"""Training that comes before a classifier: knowledge injection, and the two stages of PIER+."""
