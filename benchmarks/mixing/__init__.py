"""Drugowitsch and Barry's experiments on mixing, and the same mixers under evolution."""
