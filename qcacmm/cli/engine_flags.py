"""The flags for engine settings."""

from collections.abc import Callable, Sequence

import click

from qcacmm.cli import flags
from qcacmm.cli.flags import Command
from qcacmm.model.options import ENGINES, Options, settings_of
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
    names = dict.fromkeys(name for kind in kinds for name in settings_of(kind))
    # The seed has a flag of its own, since it also seeds our own random choices.
    decorators += [_setting_flag(name, kinds) for name in names if name != "seed"]
    return flags.combine(*decorators)


def _setting_flag(name: str, kinds: Sequence[type[Options]]) -> Callable[[Command], Command]:
    """Return a flag whose value is None unless it is given, so that an option file's value can apply."""
    setting = SETTINGS[name]
    owners = [kind for kind in kinds if name in settings_of(kind)]
    text = setting.text[0].upper() + setting.text[1:]
    if len(owners) < len(kinds):
        engines = " and ".join(kind.engine for kind in owners)
        text += f" ({engines})"
    text += "."
    if setting.kind is bool:
        return click.option(f"--{setting.flag}/--no-{setting.flag}", name, default=None, help=text)
    values = [getattr(kind, name) for kind in owners]
    defaults = dict.fromkeys(f"{value:g}" for value in values if value is not None)
    if defaults:
        # Only the coherence engine has defaults of its own, and it comes last.
        text += f"  [default: {'; coherence '.join(defaults)}]"
    return click.option(f"--{setting.flag}", name, type=int if setting.kind is int else flags.Number(), help=text)


engine_flags = flags.combine(
    click.option(
        "--engine", type=click.Choice(list(ENGINES), case_sensitive=False), help="The engine.  [default: bistable]"
    ),
    setting_flags(*ENGINES.values()),
)
