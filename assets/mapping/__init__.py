"""What the map draws: outlines, tiles, pins, clusters and lines."""
