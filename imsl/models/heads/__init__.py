"""Heads: `(vectors [stories, hypotheses, hidden], mask) -> scores [stories, hypotheses]`. Padding comes last."""
