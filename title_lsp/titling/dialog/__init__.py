"""Finds the turns, sentences and keywords that labels and excerpts are made of."""
