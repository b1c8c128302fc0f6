"""Project Gutenberg books as plain paragraphs."""
