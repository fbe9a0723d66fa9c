"""The time of each command, tab and Python call on corpora from large_corpus.py. speed.py runs it.

The steps on one corpus share a cache, so each reuses the results of those before it. Each interface has its own word.
"""

import asyncio
import sys
import time
from collections import defaultdict
from pathlib import Path

import polars as pl
from harness import (
    TEMPORARY_DIRECTORY,
    clear_cache,
    measure_command,
    print_markdown_header,
    print_markdown_row,
    time_call,
)

from lexshift.core import Study
from lexshift.tui.tabs.registry import TAB_NAMES

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import app_driver

PAIR_BINS, OTHER_BINS = "2010-2014,2015-2019", "2010-2012,2013-2019"
WEAT_WORDS = {
    "x": "economic,development,social",
    "y": "council,assembly,organization",
    "a": "people,countries,world",
    "b": "peace,security,international",
}
GROUPED_AUTHOR_COUNT = 200
APP_TIMEOUT_SECONDS = 3600


def list_author_groups(corpus_directory):
    """Return the corpus's first author, and two values of `--groups` that divide its first `GROUPED_AUTHOR_COUNT`."""
    authors = {}
    for path in sorted(corpus_directory.iterdir()):
        if len(authors) < GROUPED_AUTHOR_COUNT:
            authors |= dict.fromkeys(pl.read_csv(path)["author"])
    authors = list(authors)[:GROUPED_AUTHOR_COUNT]
    return authors[0], [f"first={','.join(authors[0::2])}", f"second={','.join(authors[1::2])}"]


def iterate_commands(corpus_directory):
    """Yield the label and the `Measurement` of each command."""
    pair, years = [corpus_directory, "--bins", PAIR_BINS], [corpus_directory, "--bins", "year"]
    author, (first_group, second_group) = list_author_groups(corpus_directory)
    groups = ["--groups", first_group, "--groups", second_group]
    weat_options = [f"--{'target' if name in 'xy' else 'pole'}-{name}={words}" for name, words in WEAT_WORDS.items()]
    for label, arguments in {
        "`contexts`, with the reading": ["contexts", "peace", *pair],
        "`contexts`, one author of 650": ["contexts", "peace", *pair, "--where", f"author={author}"],
        "`fields`": ["fields", corpus_directory],
        "`info`": ["info", *pair],
        "`keywords`": ["keywords", *pair],
        "`collocates`": ["collocates", "peace", *pair],
        "`rank`": ["rank", *pair],
        "`rank` again": ["rank", *pair],
        "`rank`, another split": ["rank", corpus_directory, "--bins", OTHER_BINS],
        "`neighbours`": ["neighbours", "peace", *pair],
        "`neighbours --resample`": ["neighbours", "peace", *pair, "--resample"],
        "`neighbours --counterparts`": ["neighbours", "peace", *pair, "--counterparts"],
        "`senses`": ["senses", "peace", *pair],
        "`profile`": ["profile", "peace", *pair],
        "`regress`": ["regress", "peace", *pair, "--formula", "space"],
        "`bias`": ["bias", *pair, "--set", "war-peace"],
        "`weat`": ["weat", *pair, *weat_options],
        "`divergence`": ["divergence", *pair],
        "`report`": ["report", *pair, "-o", TEMPORARY_DIRECTORY / "report.html", "--force"],
        "`timeline`, ten years": ["timeline", "peace", *years],
        "`rank --across`": ["rank", "--across", *years],
        "`rank --over`, 200 authors": ["rank", *years, "--by", "author", *groups, "--over", "date"],
        "`save`": ["save", *pair, "-o", TEMPORARY_DIRECTORY / f"{corpus_directory.name}.lexshift"],
        "`train`": ["train", corpus_directory, "-o", TEMPORARY_DIRECTORY / "vectors.bin", "--force"],
    }.items():
        yield label, measure_command(*arguments)


async def time_tabs(corpus_directory):
    """Return the seconds until each tab has finished all its jobs, by label."""
    app_driver.TIMEOUT_SECONDS = APP_TIMEOUT_SECONDS
    start_time = time.perf_counter()
    async with app_driver.run_app(str(corpus_directory), bins=PAIR_BINS, wait=False) as driver:
        while not (driver.explorer and driver.tab.word):
            await driver.flush_messages()
        seconds = {"the app, to its list": time.perf_counter() - start_time}
        await driver.press("/", *"security", "enter")
        for number, name in enumerate(TAB_NAMES[1:], 2):
            start_time = time.perf_counter()
            await driver.press(str(number))
            seconds[f"the {name} tab"] = time.perf_counter() - start_time
    return seconds


def iterate_calls(corpus_directory):
    """Yield the label and the seconds of each call on one `Study`."""
    study, word = Study(corpus_directory, bins=PAIR_BINS), "development"
    yield "`Study.rank`", time_call(study.rank)
    for name in ("contexts", "collocates", "neighbours", "counterparts", "timeline", "profile", "senses", "describe"):
        yield f"`Study.{name}`", time_call(lambda name=name: getattr(study, name)(word))
    yield "`Study.regress`", time_call(lambda: study.regress(word, "space"))
    yield "`Study.word_map`", time_call(lambda: study.word_map(word, "war-peace"))
    yield "`Study.score` of a phrase", time_call(lambda: study.score("united nations"))
    for name in ("new_words", "vanished_words", "sizes", "fields", "info", "keywords", "divergence", "report"):
        yield f"`Study.{name}`", time_call(getattr(study, name))
    for name in ("bias", "leaning", "lean_changes"):
        yield f"`Study.{name}`", time_call(lambda name=name: getattr(study, name)("war-peace"))
    yield (
        "`Study.weat`",
        time_call(lambda: study.weat(**{name: words.split(",") for name, words in WEAT_WORDS.items()})),
    )
    groups = list_author_groups(corpus_directory)[1]
    grouped_study = Study(corpus_directory, bins="year", by="author", groups=groups, over="date")
    yield "`Study.rank_trends`", time_call(grouped_study.rank_trends)
    yield "`Study.gap`", time_call(lambda: grouped_study.gap(word))


def print_times(directories_by_name):
    """Print a table with a column for each corpus."""
    cells = defaultdict(list)

    def add_cell(label, value):
        cells[label].append("<0.1" if value < 0.05 else f"{value:.{int(value < 10)}f}")
        print(f"{label}: {value:.1f}", file=sys.stderr, flush=True)

    for directory in directories_by_name.values():
        clear_cache()
        peak_gigabytes = 0
        for label, measurement in iterate_commands(directory):
            add_cell(label, measurement.seconds)
            peak_gigabytes = max(peak_gigabytes, measurement.peak_gigabytes)
        for label, seconds in [*asyncio.run(time_tabs(directory)).items(), *iterate_calls(directory)]:
            add_cell(label, seconds)
        add_cell("peak GB of any command", peak_gigabytes)
    clear_cache()
    print_markdown_header("Seconds", *directories_by_name)
    for label, values in cells.items():
        print_markdown_row(label, *values)
