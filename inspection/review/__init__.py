"""People's work on findings: edits and undoing, the queue, notes from the site, and accuracy."""
