"""Nearest training rows, by cells, texts and media."""
