"""Fitting the rows of new tokens in a pretrained model."""
