"""The largest inputs that docterm accepts."""

# Offsets into a folded batch have 32 bits, and folding can make text eleven times longer.
MAX_DOCUMENT_BYTES = 256 * 2**20
MAX_CLASSES = 10_000
# Workbooks and JSON other than JSON Lines cannot be streamed, so they are held in memory.
MAX_UNSTREAMED_BYTES = 2**30
MAX_SHEET_CELLS = 50_000_000
# Real text shrinks about fourfold under gzip, and the format's ceiling is about a thousandfold.
MAX_INFLATION = 300
