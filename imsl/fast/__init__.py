"""Faster ways to the same result, applied to a plain backbone from outside."""
