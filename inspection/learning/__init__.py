"""Which model a portfolio uses, and making a better one from its reviews."""
