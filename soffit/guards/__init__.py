"""What every request must pass before a page or API route sees it. docs/limits.md states the limits."""
