"""What every job shares: its declaration, its ledger and its way of running."""
