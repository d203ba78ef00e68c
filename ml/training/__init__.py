"""Training, export and evaluation. Needs the `torch` extra."""
