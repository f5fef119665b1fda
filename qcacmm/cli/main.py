"""The group of commands, and how a failure becomes an exit code."""

import logging
import traceback
from importlib import import_module
from typing import Any

import click

from qcacmm.errors import QcacmmError

INTERRUPTED = 130

_COMMANDS = "generate", "simulate", "verify", "recall", "info", "draw", "energy", "sweep", "convert"


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


_NOTICES = _Notices()


class _Commands(click.Group):
    """Imports a command only when it is asked for. Exit code 1 is kept for a circuit that fails."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"qcacmm.cli.{cmd_name}").command if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        logger = logging.getLogger("qcacmm")
        logger.addHandler(_NOTICES)
        logger.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            message, code = "\nInterrupted.", INTERRUPTED
        except (QcacmmError, OSError) as error:
            message, code = f"Error: {error}", 2
        except MemoryError:
            message, code = "Error: this machine has too little memory for the job", 2
        except Exception:
            message, code = f"{traceback.format_exc()}Error: this is a fault in qcacmm; please report it", 2
        click.echo(message, err=True)
        ctx.exit(code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="qcacmm")
def main() -> None:
    """Generate, simulate and verify quantum-dot cellular automata (QCADesigner .qca layouts).

    \b
    Example:
      qcacmm generate --neurons 4
      qcacmm simulate layout.qca
      qcacmm verify
    """
