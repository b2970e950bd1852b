"""Listing, finding, reading, recording and marking sessions."""
