"""The flags for engine settings, and how they combine with an option file and a layout's defaults."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from qcacmm.cli import flags
from qcacmm.cli.flags import Command
from qcacmm.errors import QcacmmError
from qcacmm.formats.options import SETTINGS_SUFFIX, read_engine, read_options
from qcacmm.model.layout import Layout
from qcacmm.model.options import (
    ENGINES,
    PER_CYCLE,
    AnyOptions,
    CosineOptions,
    EnergyOptions,
    Options,
    ReplayOptions,
    override,
    settings_at_pitch,
    settings_of,
)
from qcacmm.simulation import default_options

_SETTINGS = {
    name: setting for kind in (*ENGINES.values(), EnergyOptions) for name, setting in settings_of(kind).items()
}


def setting_flags(*kinds: type[Options]) -> Callable[[Command], Command]:
    """Add --options, --pitch and a flag for each setting of `kinds`. The command takes them all as `**settings`."""
    decorators = [
        click.option(
            "--options",
            "options_path",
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
        setting, owners = _SETTINGS[name], [kind for kind in kinds if name in settings_of(kind)]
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


def option_file(layout: Layout, settings: dict[str, Any]) -> Path | None:
    """Return the option file that applies: the one given, or else saved settings beside the layout."""
    beside = Path(layout.source).with_suffix(SETTINGS_SUFFIX) if layout.source else None
    return settings["options_path"] or (beside if beside and beside.is_file() else None)


def choose_options(layout: Layout, settings: dict[str, Any], seed: int | None = None) -> CosineOptions:
    """Return the engine and settings that the flags ask for."""
    path = option_file(layout, settings)
    if path and not settings["options_path"]:
        click.echo(f"Using the settings in {path}.", err=True)
    options = merge(layout, ENGINES[settings["engine"] or (read_engine(path) if path else "bistable")], path, settings)
    return replace(options, seed=seed) if seed is not None and isinstance(options, ReplayOptions) else options


def merge(layout: Layout, kind: type[AnyOptions], path: Path | None, settings: dict[str, Any]) -> AnyOptions:
    """Return the layout's defaults, overridden by the option file, then by --pitch, then by the other flags."""
    options = default_options(layout, kind)
    options = read_options(path, options) if path else options
    given = {name: value for name, value in settings.items() if name in _SETTINGS and value is not None}
    for name in given.keys() - settings_of(kind).keys():
        owner = next(engine for engine, other in ENGINES.items() if name in settings_of(other))
        raise QcacmmError(
            f"--{_SETTINGS[name].flag} is not a setting of the {kind.engine} engine; add --engine {owner}"
        )
    if issubclass(kind, CosineOptions):
        for whole, each in PER_CYCLE.items():
            if whole in given and each in given:
                raise QcacmmError(f"give --{_SETTINGS[whole].flag} or --{_SETTINGS[each].flag}, not both")
    if settings.get("pitch_nm") is not None:
        given = settings_at_pitch(settings["pitch_nm"], kind) | given
    return override(options, given)
