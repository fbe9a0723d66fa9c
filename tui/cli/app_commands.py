"""The commands that open the app."""

import os
import sys
from typing import Any

import click

from lexshift.core.settings import Settings
from lexshift.tui.cli.options import PATH, StudyCommand, expand_sources, notes_option, pop_settings
from lexshift.tui.cli.output import show_progress
from lexshift.tui.cli.suggestions import NoTerminalError, suggest_printed_output

sources_argument = click.argument("sources", nargs=-1, type=PATH, metavar="[SOURCE]...", callback=expand_sources)
set_option = click.option(
    "--set",
    "word_set_name",
    metavar="NAME",
    help="The semantic axis on which the Bias tab opens; see lexshift sets. Default: one that suits the sources.",
)


@click.command(cls=StudyCommand, common=("by", "bins", "where"))
@sources_argument
@set_option
@notes_option
def explore(sources: tuple[str, ...], **parameters: Any) -> None:
    """Open your own texts or embeddings in the app.

    This is the default command, so its name can be omitted. With one source and no --by or --bins, the app proposes
    comparisons.

    \b
    Examples:
      lexshift
      lexshift articles.csv
      lexshift 2018.txt 2020.txt
      lexshift study.lexshift
      lexshift articles.csv --by date --bins decade
    """
    _launch(sources, parameters)


@click.command(cls=StudyCommand, common=("by", "bins", "where"))
@sources_argument
@set_option
@notes_option
def demo(sources: tuple[str, ...], **parameters: Any) -> None:
    """Open the State of the Union addresses in the app.

    By default it compares 1790-1900 with 1946 onward. demo is also a SOURCE for every other command.

    \b
    Examples:
      lexshift demo
      lexshift demo --bins 1790-1860,1861-1900,1901-1945,1946-1980,1981-2026
    """
    _launch(("demo", *sources), parameters)


def _make_no_terminal_error(sources: tuple[str, ...], setting_values: dict[str, Any]) -> NoTerminalError:
    from lexshift.core.interactive_study import InteractiveStudy

    with show_progress() as progress:
        study = InteractiveStudy(*sources, **setting_values).reporting(progress)
        lines = suggest_printed_output(study, sources, Settings(**setting_values))
    return NoTerminalError("The app needs a terminal (over SSH, add -t). For printed output, run:", lines)


def _launch(sources: tuple[str, ...], parameters: dict[str, Any]) -> None:
    setting_values = pop_settings(parameters)
    Settings(**setting_values)  # raises for an invalid value
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        raise _make_no_terminal_error(sources or ("demo",), setting_values)
    # Textual reads this on import. At its default of 60, a key can wait 16 ms behind a progress bar's repaint.
    os.environ.setdefault("TEXTUAL_FPS", "500")
    from lexshift.core.interactive_study import InteractiveStudy
    from lexshift.data.user.recent import RecentStudy
    from lexshift.tui.app import launch_app

    if sources:
        InteractiveStudy(*sources, **setting_values)  # raises for an invalid study file before the screen opens
    view_state = {"notes": parameters["notes"], "set": parameters["word_set_name"]}
    launch_app(RecentStudy(list(sources), setting_values, {key: value for key, value in view_state.items() if value}))
