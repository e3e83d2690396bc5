"""What no archive of news needs, and a damaged or hostile file would use to exhaust a worker."""

MAX_RECORD_CHARACTERS = 16_000_000  # a text at its own limit fits, however it is escaped or marked up
MAX_NESTING = 100  # of the objects and arrays in a record
MAX_HTML_NESTING = 400  # finding a page's main text takes time by the square of this
MAX_FEED_BYTES = 64_000_000  # the one format that does not stream
MAX_ZIP_NESTING = 3
MAX_EXPANSION = 100  # of compressed data, past the first FREE_EXPANSION bytes
FREE_EXPANSION = 64_000_000

TOO_LARGE = f"it is over {MAX_RECORD_CHARACTERS:,} characters"
TOO_DEEP = f"it is nested over {MAX_NESTING} levels deep"
EXPANDS_TOO_FAR = f"it unpacks to over {MAX_EXPANSION} times its size. If it is sound, unpack it first"
