"""What a frame of road can show."""

NORMAL = "normal"
KINDS = ("transverse", "longitudinal", "block", "alligator", NORMAL)  # In the order of the network's outputs.
CRACKED = KINDS[:-1]
NETWORKED = ("block", "alligator")  # These cover an area. The others have a length.
EXTRAS = ("pothole", "patch", "rutting")  # Only an inspector adds these.
SEVERITIES = ("light", "medium", "heavy")
COLOURS = dict(zip(KINDS, ("#56b4e9", "#1a62c0", "#e69f00", "#a3195b", "#cfd8cd"), strict=True))
