"""A video's way into a survey: in parts, then through the worker into photos, placed by a drone's track."""
