"""The flags for engine settings, and how they combine with an option file and a layout's defaults."""

from collections.abc import Callable

import click

from qcacmm.cli import flags
from qcacmm.cli.flags import Command
from qcacmm.model.options import (
    ENGINES,
    Options,
    settings_of,
)
from qcacmm.simulation.settings import SETTINGS


def setting_flags(*kinds: type[Options]) -> Callable[[Command], Command]:
    """Add --options, --pitch and a flag for each setting of `kinds`. The command takes them all as `**settings`."""
    decorators = [
        click.option(
            "--options",
            "options",
            type=flags.FILE,
            metavar="FILE",
            help="A QCADesigner option file; flags override it.",
        ),
        click.option(
            "--pitch",
            "pitch_nm",
            type=flags.Number(),
            metavar="NM",
            help="Set the radius, layer separation and clock energies for cells this far apart.  "
            "[default: 20, or a generated layout's own]",
        ),
    ]
    for name in dict.fromkeys(name for kind in kinds for name in settings_of(kind) if name != "seed"):
        setting, owners = SETTINGS[name], [kind for kind in kinds if name in settings_of(kind)]
        defaults = dict.fromkeys(f"{value:g}" for kind in owners if (value := getattr(kind, name)) is not None)
        text = setting.text[0].upper() + setting.text[1:]
        text += f" ({' and '.join(kind.engine for kind in owners)})." if len(owners) < len(kinds) else "."
        if setting.kind is bool:
            decorators.append(click.option(f"--{setting.flag}/--no-{setting.flag}", name, default=None, help=text))
        else:
            text += f"  [default: {'; coherence '.join(defaults)}]" * bool(defaults)
            decorators.append(
                click.option(f"--{setting.flag}", name, type=int if setting.kind is int else flags.Number(), help=text)
            )
    return flags.combine(*decorators)


engine_flags = flags.combine(
    click.option(
        "--engine", type=click.Choice(list(ENGINES), case_sensitive=False), help="The engine.  [default: bistable]"
    ),
    setting_flags(*ENGINES.values()),
)
