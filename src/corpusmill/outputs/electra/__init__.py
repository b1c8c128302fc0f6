"""ELECTRA's pretraining examples and vocabulary."""
