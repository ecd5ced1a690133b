"""Conditions change an example before a system sees it. Each depends on nothing but its examples and a seed."""
