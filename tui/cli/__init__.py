"""The command-line interface. Heavy libraries load only when a command runs, and only the explorer loads Textual.

To add a command, write it in one of the `*_commands` modules and list it in `group.COMMAND_SECTIONS`.
"""

import os
import sys
from typing import NoReturn

import click

from lexshift.data.base.errors import UsageError, format_error
from lexshift.data.base.startup import configure_interpreter
from lexshift.tui.cli.group import lexshift
from lexshift.tui.cli.output import print_notices
from lexshift.tui.cli.suggestions import SuggestionError

EXIT_FAILURE = 1
EXIT_USAGE = 2
EXIT_INTERRUPTED = 130  # 128 + SIGINT


def main(arguments: list[str] | None = None) -> NoReturn:
    """Run the command in `arguments` (by default, `sys.argv`), and exit with its status.

    An error is printed as one message, without a traceback unless LEXSHIFT_DEBUG is set.
    """
    if arguments is None:
        configure_interpreter()
    try:
        status = lexshift.main(arguments, "lexshift", standalone_mode=False, windows_expand_args=False)
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except (click.Abort, KeyboardInterrupt):
        print_notices("Stopped. Finished stages are cached, so running again resumes.")
        status = EXIT_INTERRUPTED
    except Exception as error:
        if os.environ.get("LEXSHIFT_DEBUG"):
            raise
        print_notices(f"lexshift: {format_error(error)}", *(error.lines if isinstance(error, SuggestionError) else ()))
        status = EXIT_USAGE if isinstance(error, UsageError) else EXIT_FAILURE
    sys.exit(status or 0)
