"""What was seen: surveys, photos, findings, defects and reports."""
