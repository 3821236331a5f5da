from .classifier import Classifier as Classifier
from .evaluation import Evaluation as Evaluation
from .evaluation import LabelScore as LabelScore
from .training import train_classifier as train_classifier
