"""People, their API tokens, and how the first of them gets in."""
