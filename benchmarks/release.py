"""The same jobs in this lexshift and in an earlier release, in alternation. speed.py runs it."""

import itertools
import json
import os
import sys
import time
from collections import defaultdict
from pathlib import Path

import corpora
from harness import (
    LEXSHIFT_EXECUTABLE,
    TEMPORARY_DIRECTORY,
    clear_cache,
    measure_command,
    print_markdown_header,
    print_markdown_row,
)

from lexshift.data.user.notes import Notebook

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.pseudo_terminal import PseudoTerminal

NOTE_TEXT = "the older sense survives only in set phrases ok"
NOTE_COUNT = 10_000
LIST_TITLE = b"Most changed"


def time_app_list(executable, *arguments):
    """Return the seconds until the app shows its ranking."""
    start_time = time.perf_counter()
    with PseudoTerminal(executable, *arguments) as terminal:
        terminal.wait_for_bytes(LIST_TITLE)
        return time.perf_counter() - start_time


def time_typing(executable, note_count):
    """Return the seconds to type `NOTE_TEXT`, each key after the last one shows, beside `note_count` other notes."""
    path = Notebook(["demo"]).store.path
    path.parent.mkdir(parents=True, exist_ok=True)
    notes = {f"word{index}": {"note": f"note {index}"} for index in range(note_count)}
    path.write_text(json.dumps({"lexshift": "notes", "version": 1, "notes": notes}))
    with PseudoTerminal(executable, "demo") as terminal:
        terminal.wait_for_bytes(LIST_TITLE)
        terminal.read_for_seconds(5)
        terminal.send_keys("n")
        terminal.wait_for_text("as you type")
        start_time = time.perf_counter()
        for length, character in enumerate(NOTE_TEXT, 1):
            terminal.send_keys(character)
            terminal.wait_for_text(NOTE_TEXT[:length])
        return time.perf_counter() - start_time


def iterate_jobs(options, executable):
    """Yield the label and the seconds of each job. A job without `cold_cache` reuses the cache of the one before."""

    def time_command(*arguments, cold_cache=False):
        return measure_command(*arguments, cold_cache=cold_cache, executable=executable).seconds

    table, by_decade = options.table, ["--bins", "decade"]
    yield (
        "UN debates: CSV file to a tested ranking",
        time_command("rank", table, "--bins", "1946-1989,1990-2022", "--control", cold_cache=True),
    )
    yield "then another split, tested", time_command("rank", table, "--bins", "1946-1979,1980-2022", "--control")
    yield (
        "then a third split, to the app's list",
        time_app_list(executable, table, "--bins", "1946-1999,2000-2022"),
    )
    yield "reading the CSV file", time_command("contexts", "energy", table, *by_decade, cold_cache=True)
    yield "then `--across` by decade, tested", time_command("rank", table, "--across", "--control", *by_decade)
    by_country = ["rank", table, "--across", "--by", "country"]
    no_test = ["--no-control"] if executable == LEXSHIFT_EXECUTABLE else []  # the earlier release's default
    time_command("contexts", "energy", table, cold_cache=True)
    yield "or `--across` by country, untested", time_command(*by_country, *no_test)
    time_command("contexts", "energy", table, cold_cache=True)
    yield "or `--across` by country, tested", time_command(*by_country, "--control")
    directory = corpora.find_speech_files(options.speeches)[0].parents[1]
    path_fields = ["--path-fields", "{country}_{session}_{year}.txt"]
    yield (
        "reading the debates as 10,568 files",
        time_command("contexts", "energy", directory, *path_fields, *by_decade, cold_cache=True),
    )
    yield "reading Chinese", time_command("contexts", "经济", options.chinese, cold_cache=True)
    yield "reading the ACL Anthology's XML", time_command("contexts", "model", options.abstracts, cold_cache=True)
    yield (
        "`neighbours energy demo --resample`",
        time_command("neighbours", "energy", "demo", "--resample", cold_cache=True),
    )
    yield f"typing {len(NOTE_TEXT)} characters of a note", time_typing(executable, 0)
    yield f"the same, beside {NOTE_COUNT:,} notes", time_typing(executable, NOTE_COUNT)


def print_comparison(options):
    """Print each job's best time in both releases."""
    executables = [LEXSHIFT_EXECUTABLE, options.earlier]
    durations = defaultdict(lambda: defaultdict(list))
    for _ in range(options.runs):
        jobs = [iterate_jobs(options, executable) for executable in executables]
        # The machine's speed drifts, so the releases alternate after every job. Each has its own cache.
        for index in itertools.cycle(range(len(executables))):
            os.environ["LEXSHIFT_CACHE_DIR"] = str(TEMPORARY_DIRECTORY / f"cache-{index}")
            if (job := next(jobs[index], None)) is None:
                break
            label, seconds = job
            durations[label][executables[index]].append(seconds)
            print(f"{executables[index]}: {label}: {seconds:.1f} s", file=sys.stderr, flush=True)
    print_markdown_header("Job", "Seconds", "Commit 3b74a0d", "Ratio")
    for label, durations_by_executable in durations.items():
        seconds, earlier_seconds = (min(durations_by_executable[executable]) for executable in executables)
        print_markdown_row(label, f"{seconds:.1f}", f"{earlier_seconds:.1f}", f"{earlier_seconds / seconds:.1f}")


def print_large_ranking(corpus_directory, earlier_executable):
    """Print the time and the peak memory of a tested ranking from cold, in both releases."""
    print_markdown_header("A tested ranking of a billion tokens", "Seconds", "Peak GB")
    for label, executable in (("lexshift", LEXSHIFT_EXECUTABLE), ("commit 3b74a0d", earlier_executable)):
        arguments = ["rank", corpus_directory, "--bins", "2010-2014,2015-2019", "--control"]
        measurement = measure_command(*arguments, cold_cache=True, executable=executable)
        print_markdown_row(label, f"{measurement.seconds:.0f}", f"{measurement.peak_gigabytes:.1f}")
    clear_cache()
