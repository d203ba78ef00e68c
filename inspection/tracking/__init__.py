"""One defect across photos and surveys, and how it has changed."""
