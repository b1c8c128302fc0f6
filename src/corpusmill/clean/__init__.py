"""Text repair, measurements and the filters that judge them."""
