"""Cleans and checks what a model answers."""
