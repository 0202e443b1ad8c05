"""The largest inputs that docterm accepts."""

# Offsets into a folded batch have 32 bits, and folding can make text eleven times longer.
MAX_DOCUMENT_BYTES = 256 * 2**20
MAX_CLASSES = 10_000
