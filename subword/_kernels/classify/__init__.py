"""Features, training and prediction for text classifiers."""
