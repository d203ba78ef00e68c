"""From masks and grey levels to findings, in pixels."""
