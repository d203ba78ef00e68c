"""How much a file may hold. docs/limits.md states these."""

MAX_BYTES = 2**30  # Of a file, and of what an archive or workbook unpacks to.
MAX_DOCUMENT_BYTES = 200 * 2**20  # Of GeoJSON and KML, which are parsed whole.
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1000
MAX_LINE_LENGTH = 2**24  # Room for a line with the most points allowed.
MAX_REPEATS = 100_000  # Rows that share a reference, which are held in memory.
MAX_MEMBERS = 1000  # Of an archive.
CONVERTER_BYTES = 3 * 2**30
CONVERTER_SECONDS = 300
