"""Losses: `(scores, targets, mask) -> scalar`, each [stories, hypotheses], with grades from 0 to 1 as targets."""
