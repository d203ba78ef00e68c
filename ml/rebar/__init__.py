"""The section that a corroded bar has left, from pictures of its cut ends."""
