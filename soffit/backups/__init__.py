"""Backing an installation up, restoring it on any database and file store, and checking its files."""
