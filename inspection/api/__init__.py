"""The REST routes for what was seen."""
