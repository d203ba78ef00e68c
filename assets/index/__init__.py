"""The register in memory, as arrays: what the map, lists, charts and worklist filter, count and rank.

SQL takes half a second to group or sort 620,000 rows, and these arrays take milliseconds. The database stays
the truth. Each request compares its portfolios' revisions, and first reads again what has changed.
"""

from assets.index.keeping import forget, warm
from assets.index.selection import Selection, select
from assets.index.table import Table

__all__ = ["Selection", "Table", "forget", "select", "warm"]
