"""Duplicates that lie in different corpora of one store.

Selection removes only the duplicates within a corpus, so which copies remain depends on the split. Removing the others
too leaves the same text for every split.
"""

from collections.abc import Sequence

import numpy as np

from lexshift.data.base.cache_entry import CacheEntry
from lexshift.data.corpus.corpus import Corpus
from lexshift.data.fields.selection import find_duplicate_rows

MAX_REMOVED_PROPORTION = 0.05  # of the text; with more, the corpora may be editions of one text, and both must stay


def remove_shared_duplicates(corpora: Sequence[Corpus]) -> list[Corpus]:
    """Return `corpora` without the rows that repeat an earlier row in another of them, if those are few."""
    first = corpora[0]
    store, cache = first.store, first.cache
    if len(corpora) == 1 or first.fields.settings.keep_duplicates or any(other.store is not store for other in corpora):
        return list(corpora)

    def create_entry() -> CacheEntry:
        is_selected = np.zeros(len(store.row_lengths), bool)
        for corpus in corpora:
            is_selected[corpus.store_rows] = True
        duplicates = find_duplicate_rows(store, np.flatnonzero(is_selected), np.zeros(len(is_selected), np.int8), cache)
        rows = np.concatenate(list(duplicates.values()))
        is_few = store.row_lengths[rows].sum() <= MAX_REMOVED_PROPORTION * sum(corpus.token_count for corpus in corpora)
        return CacheEntry({"rows": rows if is_few else rows[:0]})

    key = [corpus.fields_digest for corpus in corpora]
    if not len(duplicate_rows := cache.get_or_create("duplicates", key, store.origin, create_entry).arrays["rows"]):
        return list(corpora)
    keep_masks = ((corpus, ~np.isin(corpus.store_rows, duplicate_rows)) for corpus in corpora)
    filtered = (corpus if keep_mask.all() else corpus.filter_passages(keep_mask) for corpus, keep_mask in keep_masks)
    return [corpus for corpus in filtered if corpus.token_count]
