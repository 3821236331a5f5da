"""A file for each subject. Only the one that runs is imported."""
