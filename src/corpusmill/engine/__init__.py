"""What runs any stage: declarations, jobs, ledgers, freshness, ownership and the pool. It knows no stage by name."""
