"""Bars cut from a structure, and the section that each cut has left."""
