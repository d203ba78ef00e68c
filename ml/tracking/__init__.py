"""Two photos of one surface: finding them, aligning them, and telling real change from a new viewpoint."""
