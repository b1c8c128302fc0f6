"""The final checks of a run, and its reports."""
