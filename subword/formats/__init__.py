"""A module for each file format: from a file to a plain record and back, with no models."""
