"""A drive in; the type of cracking along the road out."""
