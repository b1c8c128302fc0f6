"""The global shuffle on disk: which document goes to which shard, and how it gets there."""
