"""Text as bytes, arrays and characters, whatever corpus it comes from."""
