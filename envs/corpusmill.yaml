channels:
  - conda-forge
dependencies:
  - python=3.11
