"""llm.c's token files."""
