"""Synthetic bar ends. `scenes` draws those for training, and `trial` draws others for the final score."""
