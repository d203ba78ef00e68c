"""The pages for what was seen."""
