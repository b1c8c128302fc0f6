"""Training, loading and converting tokenizers, and encoding with them."""
