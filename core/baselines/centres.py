"""What the models share in which a sentence takes the nearest of some unit vectors."""

from torch import Tensor
from torch.nn import functional

from sentopic.core.model.clustering import sums_by

SHARPNESS = 20  # such a model has no probabilities, so a softmax of its cosines times this stands in for them


def centres_of(rows: Tensor, vectors: Tensor) -> Tensor:
    """(clusters, dimensions), for the clusters that have a point, in their order."""
    return functional.normalize(sums_by(rows.unique(return_inverse=True)[1], vectors), dim=1)
