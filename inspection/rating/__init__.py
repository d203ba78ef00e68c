"""Suggested condition states, from findings up to structures. Soffit suggests; an engineer decides."""
