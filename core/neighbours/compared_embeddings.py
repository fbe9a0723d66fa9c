"""The embeddings in which the neighbours of compared corpora are found, and their bootstrap samples.

By default they are the vectors of the adjusted score, in the basis that those corpora share. A method that compares
embeddings, a training option, a vector file or a single corpus needs a model of each corpus instead.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lexshift.core.context import StudyContext
from lexshift.core.ranking.scorers.registry import select_pair_scorer
from lexshift.core.stats.bootstrap import BOOTSTRAP_SAMPLE_COUNT, draw_cluster_repeats
from lexshift.data.base.arrays import compute_row_norms
from lexshift.data.base.errors import InputError
from lexshift.data.base.progress import scale_progress
from lexshift.data.vectors.embeddings import Embeddings


def uses_projected_embeddings(context: StudyContext, labels: Sequence[str]) -> bool:
    """Return whether the neighbours in `labels` come from their shared basis."""
    return (
        len(labels) > 1
        and all(map(context.catalog.is_text, labels))
        and not context.settings.requires_training
        and select_pair_scorer(context.settings).is_context_based
    )


def load_compared_embeddings(context: StudyContext, labels: Sequence[str]) -> list[Embeddings]:
    """Return the embeddings of each of `labels`, in one spelling. A corpus with too little text gets empty ones."""
    if uses_projected_embeddings(context, labels):
        all_embeddings = _drop_invalid_design(context, labels).models.get_projected_embeddings(labels)
    else:
        all_embeddings = context.models.get_all_embeddings(labels)
    return context.models.harmonize_spelling(all_embeddings)


def resample_compared_embeddings(
    context: StudyContext, labels: Sequence[str], label: str, words: Sequence[str]
) -> tuple[Iterator[Embeddings], str]:
    """Return the embeddings of `label` in each cluster bootstrap sample, and a description of the clusters.

    In a shared basis, which is not resampled, they have only `words`.
    """
    models = context.models
    if not uses_projected_embeddings(context, labels):
        return models.iterate_embeddings(models.get_bootstrap_embeddings(label)), str(models.get_units(label))
    projector = models.get_context_projectors(labels)[labels.index(label)]
    strata, rows = projector.unit_strata, projector.corpus.words.find_rows(words)
    rows = rows[(rows >= 0) & (rows < projector.word_count)]
    seed = context.settings.seed
    repeats = np.column_stack([draw_cluster_repeats(strata, seed, index) for index in range(BOOTSTRAP_SAMPLE_COUNT)])
    progress = scale_progress(context.progress, f"Resampling {label}", 0, 1)

    def iterate_samples() -> Iterator[Embeddings]:
        for vectors in projector.project_resamples(rows, repeats.astype(np.float32), progress):
            norms = compute_row_norms(vectors)
            mask = norms > 0
            yield Embeddings(label, projector.corpus.words.take(rows[mask]), vectors[mask], norms[mask], None, {})

    return iterate_samples(), f"its {len(strata):,} sampling units"


def _drop_invalid_design(context: StudyContext, labels: Sequence[str]) -> StudyContext:
    """Return `context`, without `--unit` and `--within` if they allow no test. Neighbours need neither."""
    try:
        context.models.get_design(labels)
    except InputError:
        return replace(context, settings=replace(context.settings, unit=None, within=()))
    return context
