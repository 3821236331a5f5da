"""Text classifiers: training our own, opening fastText's, and scoring either."""

from subword.classify.classifier import Classifier
from subword.classify.evaluation import Evaluation, LabelScore
from subword.classify.training import train_classifier

__all__ = ["Classifier", "Evaluation", "LabelScore", "train_classifier"]
