"""Pictures in, measurements out. Nothing in this package imports Django."""
