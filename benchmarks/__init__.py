"""Measurements of speed and accuracy on real data. docs/benchmarks.md says how to run them."""
