"""What happens to a text before and after a model cuts its words."""
