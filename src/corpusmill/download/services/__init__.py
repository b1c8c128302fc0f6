"""The places that files come from. Each module turns a source's settings into a `RemoteFiles`."""
