"""Watching over an installation: workers, queues, failures and metrics."""
