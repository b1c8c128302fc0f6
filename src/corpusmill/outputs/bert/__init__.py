"""BERT's pretraining examples."""
