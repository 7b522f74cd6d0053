"""Checkpoints, and the model folder that holds them."""
