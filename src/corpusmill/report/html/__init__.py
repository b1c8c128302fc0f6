"""`report.json` for people: one offline page, and a dataset card."""
