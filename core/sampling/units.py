"""Sampling units: the clusters of documents that are treated as independent.

A test treats whole units as clusters, the bootstrap draws them, and dispersion counts them. They come from a field
(`build_grouped_units`) or from the order of the text (`infer_units`). Lines of one book are not independent, and a
file does not say where its books end. So consecutive documents form blocks, whose length is estimated from the text.

`texts` always holds the tokens of each compared corpus, in one vocabulary.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lexshift.core.sampling.text_segmentation import (
    SerialDependence,
    classify_serial_dependence,
    count_sampled_words,
    segment_by_lexical_cohesion,
)
from lexshift.core.stats.bootstrap import draw_cluster_repeats
from lexshift.data.base.arrays import Ints, Sparse, lengths_to_offsets
from lexshift.data.base.cache_entry import CacheEntry
from lexshift.data.base.memoization import cached_property
from lexshift.data.base.parallel import parallel_map
from lexshift.data.corpus.tokens import Tokens

CHUNK_COUNT = 160  # the finest blocks
MIN_CHUNK_TOKENS = 400  # enough for a name to recur
MIN_BLOCK_COUNT, MAX_BLOCK_COUNT = 10, 40  # where neighbouring chunks are similar
MAX_TOTAL_BLOCK_COUNT = 1000  # over many corpora
MIN_BLOCK_TOKENS = 10_000  # more than most speeches and chapters have
MAX_SEGMENT_PROPORTION = 0.75
MIN_RELIABLE_UNIT_COUNT = 10
MAX_GROUP_COUNT = 400  # beyond this, neighbouring groups may be similar too, as the authors of one thread are
MAX_SEGMENTS_PER_GROUP = 0.4  # below this, inferred segments replace the groups of a default field
MIN_EXCHANGEABLE_PROPORTION = 0.5

# The names of the kinds of unit, as results show them.
WHOLE_DOCUMENTS = "whole documents"
DOCUMENT_BLOCKS = "blocks of consecutive documents"
DOCUMENT_PARTS = "parts of one document"
COHESIVE_SEGMENTS = "lexically cohesive segments"
# The plurals of the usual names of a unit's field. Any other field's units are "values of" it.
_FIELD_PLURALS = {
    name: f"{name}s"
    for name in "article author book chapter file interview novel paper president speaker thread title user".split()  # noqa: SIM905
} | {"country": "countries", "speech": "speeches"}
# The words that can follow such a name in a field that still identifies the unit, and is not an attribute of it.
_IDENTIFIER_SUFFIXES = frozenset({"code", "full", "fullname", "id", "key", "label", "name", "number", "title"})


@dataclass(frozen=True, eq=False)
class SamplingUnits:
    """The assignment of one corpus's documents to units. The length is the number of units."""

    tokens: Tokens
    document_units: Ints
    """Each document's unit, numbered from 0."""
    name: str
    """The kind of unit, as a plural noun phrase."""
    strata: Ints | None = None
    """Each unit's stratum, within which the bootstrap draws it and the test of collocates permutes it."""
    pairing_description: str = ""
    """How the units are paired, if the units of each nonzero stratum form one cluster."""

    def __len__(self) -> int:
        return len(self.token_counts)

    def __str__(self) -> str:
        return f"{len(self):,} {self.name}"

    @cached_property
    def token_counts(self) -> Ints:
        """The size of each unit."""
        return np.bincount(self.document_units, np.diff(self.tokens.document_offsets)).astype(np.int64)

    @cached_property
    def digest(self) -> str:
        """A hash of the document boundaries, the units and the strata."""
        arrays = {"document_offsets": self.tokens.document_offsets, "document_units": self.document_units}
        return CacheEntry(arrays if self.strata is None else {**arrays, "strata": self.strata}).digest

    @property
    def stratum_indices(self) -> Ints:
        """`strata`, or zeros if the units are not stratified."""
        return np.zeros(len(self), np.int64) if self.strata is None else self.strata

    @property
    def degrees_of_freedom(self) -> int:
        """The degrees of freedom of a bootstrap sample."""
        return len(self) - (1 if self.strata is None else len(np.unique(self.strata)))

    @property
    def has_few_units(self) -> bool:
        """Whether a test would have little power. A few large units among many small ones count as few."""
        return len(self) < MIN_RELIABLE_UNIT_COUNT or self.effective_count < MIN_RELIABLE_UNIT_COUNT / 2

    @property
    def effective_count(self) -> float:
        """Kish's effective sample size, with the units' token counts as weights."""
        sizes = self.token_counts.astype(np.float64)
        return float(sizes.sum() ** 2 / max(1, sizes @ sizes))


def draw_bootstrap_sample(units: SamplingUnits, seed: int, sample_index: int) -> Tokens:
    """Return the text of one stratified cluster bootstrap sample, which `seed` and `sample_index` determine."""
    repeats = draw_cluster_repeats(units.stratum_indices, seed, sample_index)[units.document_units]
    documents = [np.flatnonzero(repeats > copy_index) for copy_index in range(repeats.max())]
    return units.tokens.select_documents(np.concatenate(documents))


def assign_clusters(corpus_units: Sequence[SamplingUnits]) -> Ints:
    """Return the cluster of each unit of all the corpora. A unit that is not paired is a cluster by itself."""
    pair_ids = np.concatenate([units.stratum_indices * bool(units.pairing_description) for units in corpus_units])
    cluster_ids: Ints = np.unique(np.where(pair_ids > 0, pair_ids, -np.arange(len(pair_ids))), return_inverse=True)[1]
    return cluster_ids


def describe_units(corpus_units: Sequence[SamplingUnits]) -> str:
    """Return the numbers and kinds of the corpora's units, such as "12 and 12 authors"."""
    first, last = corpus_units[0], corpus_units[-1]
    if len(corpus_units) == 2:
        description = f"{len(first):,} and {last}" if first.name == last.name else f"{first} and {last}"
    else:
        description = " and ".join(
            f"{sum(len(units) for units in corpus_units if units.name == name):,} {name}"
            for name in dict.fromkeys(units.name for units in corpus_units)
        )
    if first.pairing_description:
        description += f", {first.pairing_description}"
    return description


def get_unit_warning(corpus_units: Sequence[SamplingUnits]) -> str:
    """Return a warning about what a test on these units cannot show, or an empty string."""
    if any(units.name == DOCUMENT_PARTS for units in corpus_units):
        return "One corpus is a single document, so the test does not generalise beyond these texts."
    small_samples = [units for units in corpus_units if units.has_few_units]
    if not small_samples or (len(corpus_units) != 2 and sum(map(len, corpus_units)) >= 3 * MIN_RELIABLE_UNIT_COUNT):
        return ""
    smallest = min(small_samples, key=lambda units: units.effective_count)
    if len(smallest) >= MIN_RELIABLE_UNIT_COUNT:
        return (
            f"The test has little power: one corpus's {len(smallest):,} sampling units are very unequal in size "
            f"(effective sample size {smallest.effective_count:.1f}). A finer --unit setting has more power, but can "
            "mistake one large unit's usage for a general difference."
        )
    return "The test has little power with so few sampling units, and may miss a real difference (setting: --unit)."


def infer_units(texts: Sequence[Tokens]) -> list[SamplingUnits]:
    """Return each corpus's units, from the order of its text. A document is split only if a corpus has no other."""
    if len(texts) > 2:
        return _infer_units_for_many_corpora(texts)
    min_token_count = min(len(text.ids) for text in texts)
    block_count = int(np.clip(min_token_count // MIN_BLOCK_TOKENS, MIN_BLOCK_COUNT, MAX_BLOCK_COUNT))

    def scale_to_text(count: int, text: Tokens) -> float:
        return count * len(text.ids) / min_token_count

    if any(text.document_count == 1 for text in texts):
        has_long_documents = any(1 < text.document_count < scale_to_text(block_count, text) for text in texts)
        return [
            _build_document_parts(text, min_token_count // block_count)
            if text.document_count == 1 and not has_long_documents
            else _build_blocks(text, scale_to_text(block_count, text))
            for text in texts
        ]
    corpus_chunks = [_build_blocks(text, CHUNK_COUNT) for text in texts]
    chunk_counts = [count_sampled_words(chunks.tokens, chunks.document_units) for chunks in corpus_chunks]
    dependence = classify_serial_dependence(chunk_counts)
    if dependence is SerialDependence.NONE:
        return [_build_blocks(text, scale_to_text(CHUNK_COUNT, text)) for text in texts]
    if dependence is SerialDependence.ALIGNED and all(len(chunks) > CHUNK_COUNT * 3 / 4 for chunks in corpus_chunks):
        return [_build_aligned_blocks(text, round(scale_to_text(1, text))) for text in texts]
    corpus_segments = list(map(_build_cohesive_segments, texts, chunk_counts))
    # A stray appendix divides any text in two. So one that is mostly a single segment needs the other to be segmented.
    are_all_segmented = len(texts) > 1 and all(corpus_segments)
    return [
        segments
        if segments and (are_all_segmented or segments.token_counts.max() < MAX_SEGMENT_PROPORTION * len(text.ids))
        else _build_blocks(text, scale_to_text(block_count, text))
        for text, segments in zip(texts, corpus_segments, strict=True)
    ]


def get_unit_name(field_name: str) -> str:
    """Return the plural noun for a field's values: "presidents" for president_full, but not for president_party."""
    noun, *suffixes = re.split(r"[_. -]", field_name.lower())
    if noun in _FIELD_PLURALS and _IDENTIFIER_SUFFIXES.issuperset(suffixes):
        return _FIELD_PLURALS[noun]
    return f"values of {field_name}"


def build_grouped_units(
    texts: Sequence[Tokens], document_groups: Sequence[Ints], field_name: str, is_default: bool
) -> list[SamplingUnits]:
    """Return each corpus's units, one for each value of a field.

    `document_groups` holds each document's value, in one numbering for all corpora. A document with none (-1) is a unit
    by itself. If `is_default`, the user did not choose the field, and coarser inferred units may replace its groups.
    """
    unit_name = get_unit_name(field_name)
    corpus_units = []
    corpus_labels: list[Ints] = []
    document_offset = 0
    for text, groups in zip(texts, document_groups, strict=True):
        singleton_labels = -1 - np.arange(len(groups)) - document_offset
        document_offset += len(groups)
        labels, first_documents, label_indices = np.unique(
            np.where(groups < 0, singleton_labels, groups), return_index=True, return_inverse=True
        )
        appearance_order = np.argsort(first_documents)
        corpus_units.append(SamplingUnits(text, np.argsort(appearance_order)[label_indices], unit_name))
        corpus_labels.append(labels[appearance_order])
    if is_default and (coarser_units := _find_coarser_units(corpus_units)):
        return coarser_units
    shared_labels = _find_shared_labels(corpus_labels)
    if not len(shared_labels):
        return corpus_units
    description = f"with {len(shared_labels):,} paired across {'the' if len(texts) > 2 else 'both'} corpora"
    # A group that is in several corpora is a stratum by itself. The other groups form stratum 0.
    return [
        replace(units, strata=np.where(np.isin(labels, shared_labels), labels + 1, 0), pairing_description=description)
        for units, labels in zip(corpus_units, corpus_labels, strict=True)
    ]


def stratify_units(
    corpus_units: Sequence[SamplingUnits], texts: Sequence[Tokens], document_strata: Sequence[Ints]
) -> list[SamplingUnits]:
    """Return the units with strata, unless too few could then be exchanged.

    The strata serve the bootstrap of one corpus, and the permutation test of several corpora's collocates. A unit is
    never split: it takes the stratum of most of its tokens. The regression model splits it, in `DesignCells`.
    """
    if corpus_units[0].strata is not None:  # the existing strata are finer
        return list(corpus_units)
    corpus_strata = [
        _find_majority_strata(units, text, strata)
        for units, text, strata in zip(corpus_units, texts, document_strata, strict=True)
    ]
    if len(corpus_units) == 1:
        # A stratum of one unit would add nothing to the bootstrap variance, so all such units share a stratum.
        strata = corpus_strata[0]
        strata = np.where(np.bincount(strata)[strata] > 1, strata, 0)
        corpus_strata = [strata]
        is_usable = len(strata) >= 2 * len(np.unique(strata))
    else:
        shared_strata = _find_shared_labels(corpus_strata)
        exchangeable_proportions = [
            units.token_counts[np.isin(strata, shared_strata)].sum() / units.token_counts.sum()
            for units, strata in zip(corpus_units, corpus_strata, strict=True)
        ]
        is_usable = float(min(exchangeable_proportions)) >= MIN_EXCHANGEABLE_PROPORTION
    if not is_usable:  # between matched corpora, an unstratified permutation test is conservative
        return list(corpus_units)
    return [replace(units, strata=strata) for units, strata in zip(corpus_units, corpus_strata, strict=True)]


def _infer_units_for_many_corpora(texts: Sequence[Tokens]) -> list[SamplingUnits]:
    """Return cohesive segments where a corpus has them, and otherwise blocks of one common length."""
    token_counts = [len(text.ids) for text in texts]
    typical_token_count = max(np.median(token_counts), sum(token_counts) / len(texts) / 4)
    max_block_count = min(MAX_BLOCK_COUNT, max(MIN_BLOCK_COUNT, MAX_TOTAL_BLOCK_COUNT // len(texts)))
    block_count = np.clip(typical_token_count // MIN_BLOCK_TOKENS, MIN_BLOCK_COUNT, max_block_count)
    block_length = typical_token_count / block_count
    if len(texts) < MIN_RELIABLE_UNIT_COUNT and all(text.document_count == 1 for text in texts):
        return [_build_document_parts(text, int(block_length)) for text in texts]

    def build_units(text: Tokens) -> SamplingUnits:
        blocks = _build_blocks(text, len(text.ids) / block_length)
        segments = None if blocks.name == WHOLE_DOCUMENTS else _build_cohesive_segments(text)
        return segments if segments and len(segments) < 2 * len(blocks) else blocks

    return list(parallel_map(build_units, texts))


def _assign_blocks(text: Tokens, block_count: float) -> Ints:
    """Return the block that contains the midpoint of each document, among blocks of equal length."""
    midpoints = (text.document_offsets[:-1] + text.document_offsets[1:]) / 2
    block_count = max(1, round(block_count))
    block_indices: Ints = (midpoints * block_count / len(text.ids)).astype(np.int64).clip(max=block_count - 1)
    return block_indices


def _build_blocks(text: Tokens, block_count: float) -> SamplingUnits:
    if text.document_count <= block_count:
        return SamplingUnits(text, np.arange(text.document_count), WHOLE_DOCUMENTS)
    return SamplingUnits(text, np.unique(_assign_blocks(text, block_count), return_inverse=True)[1], DOCUMENT_BLOCKS)


def _build_aligned_blocks(text: Tokens, blocks_per_stratum: int) -> SamplingUnits:
    """Return blocks that are stratified by relative position.

    If both corpora follow one order, such as time, an unstratified permutation would make them less similar.
    """
    blocks, document_units = np.unique(_assign_blocks(text, CHUNK_COUNT * blocks_per_stratum), return_inverse=True)
    return SamplingUnits(text, document_units, DOCUMENT_BLOCKS, 1 + blocks // blocks_per_stratum, "paired by position")


def _build_cohesive_segments(text: Tokens, word_counts: Sparse | None = None) -> SamplingUnits | None:
    """`word_counts` are those of `CHUNK_COUNT` blocks of `text`, if the caller has them."""
    chunk_count = np.clip(len(text.ids) // MIN_CHUNK_TOKENS, 2 * MIN_BLOCK_COUNT, CHUNK_COUNT)
    document_chunks = _build_blocks(text, chunk_count).document_units
    if word_counts is None or chunk_count != CHUNK_COUNT:
        word_counts = count_sampled_words(text, document_chunks)
    chunk_segments = segment_by_lexical_cohesion(word_counts)
    return None if chunk_segments is None else SamplingUnits(text, chunk_segments[document_chunks], COHESIVE_SEGMENTS)


def _build_document_parts(text: Tokens, part_length: int) -> SamplingUnits:
    parts = text.split_documents(max(1, part_length))
    return SamplingUnits(parts, np.arange(parts.document_count), DOCUMENT_PARTS)


def _find_shared_labels(corpus_labels: Sequence[Ints]) -> Ints:
    """Return the labels that occur in more than one corpus."""
    distinct_labels = np.concatenate([np.unique(labels) for labels in corpus_labels])
    labels, corpus_counts = np.unique(distinct_labels, return_counts=True)
    shared_labels: Ints = labels[corpus_counts > 1]
    return shared_labels


def _find_majority_strata(units: SamplingUnits, text: Tokens, document_strata: Ints) -> Ints:
    """Return the stratum that holds most of each unit's tokens, plus 1, so that a missing value (-1) is stratum 0."""
    from scipy import sparse

    if units.tokens.document_count != text.document_count:  # the documents were split into parts
        document_ends = np.searchsorted(text.document_offsets, units.tokens.document_offsets[:-1], "right")
        document_strata = document_strata[document_ends.clip(max=text.document_count) - 1]
    document_lengths = np.diff(units.tokens.document_offsets)
    token_counts = sparse.csr_array((document_lengths, (units.document_units, document_strata + 1)))
    strata: Ints = token_counts.argmax(axis=1).ravel()
    return strata


def _find_coarser_units(corpus_groups: Sequence[SamplingUnits]) -> list[SamplingUnits] | None:
    """Return inferred units if they are coarser than the groups, as when chapters are a field and books are not."""
    if max(map(len, corpus_groups)) > MAX_GROUP_COUNT and min(map(len, corpus_groups)) > 1:
        corpus_blocks = infer_units([_merge_units_into_documents(groups) for groups in corpus_groups])
        return [
            replace(
                blocks,
                tokens=groups.tokens,
                document_units=blocks.document_units[groups.document_units],
                name=f"blocks of consecutive {groups.name}",
            )
            for groups, blocks in zip(corpus_groups, corpus_blocks, strict=True)
        ]
    inferred_units = infer_units([groups.tokens for groups in corpus_groups])
    are_coarser = all(
        units.name == COHESIVE_SEGMENTS and len(units) < MAX_SEGMENTS_PER_GROUP * len(groups)
        for units, groups in zip(inferred_units, corpus_groups, strict=True)
    )
    return inferred_units if are_coarser else None


def _merge_units_into_documents(units: SamplingUnits) -> Tokens:
    sorted_tokens = units.tokens.select_documents(np.argsort(units.document_units, kind="stable"))
    return Tokens(sorted_tokens.ids, lengths_to_offsets(units.token_counts), sorted_tokens.vocabulary_size)
