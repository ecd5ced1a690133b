"""Composing, checking, placing and running jobs. Nothing here knows a study."""
