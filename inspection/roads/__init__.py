"""Drives along a road, their frames and their rated lengths."""
