"""From a source's files to records: listing, unpacking, cutting into parts, and the formats."""
