# Guesses from a template's name, for where the dump has no page for it that can be expanded.

templates:
  # A wiki's own word for lang-*
  "/(?!Efn|Ref|Note|Col|Pp)[^ -]+-([a-z]{2,3})/": "{0:language}: {1}"
