"""Bringing in an owner's register. `run.import_register` is the way in."""
