"""The array work of the steps. A step imports its module when it first runs, so that a config loads quickly."""
