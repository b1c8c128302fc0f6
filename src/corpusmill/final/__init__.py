"""The end of a run: the checks over all ledgers and files, and the report."""
