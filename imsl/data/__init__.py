"""What jobs keep on disk for each other. No torch."""
