"""The base classes of sources and title stores: files, documents and databases."""
