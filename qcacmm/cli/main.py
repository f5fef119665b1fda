"""The group of commands, and how a failure becomes an exit code."""

import logging
import traceback
from importlib import import_module
from typing import Any, NoReturn

import click

from qcacmm.errors import QcacmmError

FAILED = 1
"""The exit code for a circuit that is wrong, and for nothing else."""

ERROR = 2
INTERRUPTED = 130
"""As a shell gives it: 128 and the number of SIGINT."""

_COMMANDS = {
    "generate": "Write the layout of a correlation matrix memory.",
    "simulate": "Simulate any layout and print its logic values.",
    "verify": "Check layouts against a formula, Verilog, a table or the Boolean model.",
    "explain": "Recover what a layout computes, as formulas or Verilog.",
    "recall": "Store patterns in a simulated memory and recall them.",
    "info": "Measure and compare layouts, and list likely mistakes.",
    "draw": "Draw a layout, its state at a moment, or an animation.",
    "energy": "Measure dissipation by QCADesigner-E's model.",
    "sweep": "Measure yield under defects, and the range of a setting.",
    "optimize": "Repair a layout or a tile, raise its yield, or remove cells.",
    "convert": "Rewrite a layout as a clean .qca file or a text grid.",
}


class _Notices(logging.Handler):
    """Prints what the API logs, such as the files that it found by itself."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), err=True)


_NOTICES = _Notices()


class _Commands(click.Group):
    """Imports a command only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        return import_module(f"qcacmm.cli.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        logger = logging.getLogger("qcacmm")
        logger.addHandler(_NOTICES)
        logger.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except KeyboardInterrupt:
            _stop(ctx, "\nInterrupted.", INTERRUPTED)
        except (QcacmmError, OSError) as error:
            _stop(ctx, f"Error: {error}", ERROR)
        except MemoryError:
            _stop(ctx, "Error: this machine has too little memory for the job", ERROR)
        except Exception:
            _stop(ctx, f"{traceback.format_exc()}Error: this is a fault in qcacmm; please report it", ERROR)


def _stop(context: click.Context, message: str, code: int) -> NoReturn:
    click.echo(message, err=True)
    context.exit(code)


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
