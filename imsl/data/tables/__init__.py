"""Users' tables: finding their columns, reading them from any format, and writing them back."""
