"""Which rows of a model answer to which guides."""

from collections.abc import Collection, Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from torch.nn import functional

from sentopic.core.errors import SentopicError
from sentopic.core.model.guidance import LEAST_FIT, Guided, bearings
from sentopic.core.topics.recipe import Recipe
from sentopic.core.topics.registry import Registry
from sentopic.core.topics.succession import match, overlaps
from sentopic.core.topics.topic_model import TopicModel


def with_guides_encoded(recipe: Recipe) -> Recipe:
    if not recipe.guides:
        return recipe
    if recipe.encoder is None:
        raise SentopicError("Guides must be encoded as the texts were. Name that encoder: SentenceETM(encoder=...).")
    from sentopic.core.encoding.encoder import load_encoder  # slow to import

    encoder, vectors = load_encoder(recipe.encoder), {}
    for name, descriptions in recipe.guides.items():
        embeddings = torch.from_numpy(encoder.encode([f"{name}: {text}" for text in descriptions] or [name]))
        vectors[name] = functional.normalize(embeddings, dim=1).mean(dim=0).double().numpy().round(5).tolist()
    return recipe.model_copy(update={"guide_vectors": vectors})


def guided_rows(recipe: Recipe, start: Guided | None, rows: NDArray[np.int64]) -> dict[int, str]:
    """Row -> guide, for a model that began with `start` and now gives the same sentences `rows`."""
    if start is None:
        return {}
    first_rows, names = start.rows.cpu().numpy(), list(recipe.guide_vectors)
    origins = match(overlaps(first_rows, rows, (first_rows.max() + 1, rows.max() + 1)))
    return {row: names[start.guides[origin]] for row, origin in origins.items() if origin < len(start.guides)}


def guided_births(topic_model: TopicModel, born: Collection[int]) -> dict[int, str]:
    """Row -> guide, for the new rows that a guide has been waiting for."""
    model, vectors, rows = topic_model.sentence_etm, topic_model.recipe.guide_vectors, list(born)
    if not (rows and (waiting := topic_model.registry.waiting(vectors))):
        return {}
    guides = bearings(torch.tensor([vectors[name] for name in waiting]).to(model.centre), model.centre)
    fits = torch.cosine_similarity(model.gaussians.means[rows, None], guides, dim=2).cpu().numpy()
    pairs = zip(*linear_sum_assignment(fits, maximize=True), strict=True)
    return {rows[row]: waiting[guide] for row, guide in pairs if fits[row, guide] >= LEAST_FIT}


def released(registry: Registry, guides: Collection[str], heirs: Mapping[str, int | None]) -> Registry:
    """Without the marks and names of the guides that are gone, or are about to go to another topic.

    `heirs` has the id that each guide's row inherits, if any.
    """
    homes = {name.lower(): None if heir is None else registry.topics[heir].published_id for name, heir in heirs.items()}
    changes: dict[int, dict[str, object]] = {}
    for topic in registry.by_row:
        own = changes[topic.topic_id] = {}
        has_left = topic.guide and (
            topic.guide not in guides or homes.get(topic.guide.lower(), topic.published_id) != topic.published_id
        )
        if has_left:
            own["guide"] = None
        if (has_left and topic.label == topic.guide) or homes.get(
            topic.label.lower(), topic.published_id
        ) != topic.published_id:
            own["is_named"] = False
    return registry.changed(changes)


def named(registry: Registry, guided: Mapping[int, str]) -> tuple[Registry, list[int]]:
    """With these rows named after their guides, and the ids whose labels that changes. A later name stays."""
    homes, renamed = {topic.guide: topic.published_id for topic in registry.by_row}, []
    for row, name in guided.items():
        topic = registry.topics[registry.published_ids[row]]
        if homes.get(name) != topic.topic_id:
            status = "hidden" if topic.status == "hidden" else "active"
            registry = registry.changed({topic.topic_id: {"label": name, "is_named": True, "status": status}})
            registry = registry.changed({registry.row_ids[row]: {"guide": name}})
            renamed += [topic.topic_id] * (topic.label != name)
    return registry, list(dict.fromkeys(renamed))
