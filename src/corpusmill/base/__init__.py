"""What every layer may use: errors, units, paths, hashes and addresses."""
