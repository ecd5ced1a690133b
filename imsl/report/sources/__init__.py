"""Readers of predictions, wherever they were made. Each gives an `AnswerSheet` for each system."""
