"""nanoGPT's token files, and the size of its vocabulary."""
