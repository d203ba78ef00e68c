"""Signing in, one's own account, a portfolio's members, and everyone's accounts."""
