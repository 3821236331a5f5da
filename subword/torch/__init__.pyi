from .dataset import SkipGramDataset as SkipGramDataset
from .layers import SkipGram as SkipGram
from .layers import SubwordEmbedding as SubwordEmbedding
from .layers import masked_loss as masked_loss
