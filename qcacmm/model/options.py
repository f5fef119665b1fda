"""Engine settings. The class selects the engine, and the defaults are QCADesigner's."""

import math
from dataclasses import Field, asdict, dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError, require_type
from qcacmm.model.layout import STANDARD_PITCH_NM
from qcacmm.model.samples import QCADESIGNER_SAMPLES, usual_samples

_FEWEST_SAMPLES_A_CYCLE = 8

MEMORY_SAMPLES_A_CYCLE = 128
"""The pace at which the tiles are proved in QCADesigner."""

_COHERENCE_POINTS = 3000
"""The moments that QCADesigner's coherence engine records in a run."""

_COHERENCE_POINTS_A_CYCLE = 64
_COHERENCE_PERIOD_S = 8.75e-12
"""The clock period of QCADesigner's default coherence run of two inputs."""

_EULER = 2
"""QCADesigner's number for that method of integration."""

_PITCH_RATIO = 1.3
"""Settings work for a pitch within this factor of their own."""

_LANE_SLACK = 3
_LOOSEST_TOLERANCE = 0.01
"""Trials in lanes multiply the tolerance by the slack, up to this. More would flatter the yield."""


class Setting(NamedTuple):
    """One field of an options class: its flag, its key in an option file, its type and its range."""

    flag: str
    key: str
    kind: type
    text: str
    low: float = -math.inf
    high: float = math.inf

    def check(self, value: Any) -> Any:
        """Return `value` in this setting's type, or refuse it."""
        require_type(self.flag.replace("-", "_"), value, (Real, np.bool_), "a number")
        if not self.low <= value <= self.high or (self.kind is int and value != int(value)):
            number = "a whole number" if self.kind is int else "a value"
            raise QcacmmError(f"{self.text} is {value:.12g}; use {number} from {self.low:.12g} to {self.high:.12g}")
        return self.kind(value)


def _setting(default: Any, flag: str, key: str, kind: type, text: str, *bounds: float) -> Any:
    return field(default=default, metadata={"setting": Setting(flag, key, kind, text, *bounds)})


def _radius(default_nm: float) -> Any:
    return _setting(default_nm, "radius", "radius_of_effect", float, "radius of effect in nm", 1e-3, 1e9)


def _skew(zone: int) -> Any:
    return _setting(0.0, f"lag{zone}", f"clock_lag_{zone}", float, f"phase lag of clock {zone} in degrees", -90, 90)


def settings_of(options: "type[Options] | Options") -> dict[str, Setting]:
    """Return the settings of an engine by field name."""
    declared: tuple[Field[Any], ...] = fields(options)
    return {entry.name: entry.metadata["setting"] for entry in declared}


@dataclass(frozen=True, kw_only=True)
class Options:
    """The settings that every engine has."""

    engine: ClassVar[str]
    section: ClassVar[str]
    """The engine's section in an option file."""

    rivals: ClassVar[dict[str, str]] = {}
    """The settings that give the length of a whole run, each with its rival that gives the length of one cycle."""

    required_keys: ClassVar[dict[str, Any]] = {}
    """What an option file must say for QCADesigner, where no setting says otherwise."""

    radius_nm: float = _radius(65.0)
    layer_separation_nm: float = _setting(
        11.5, "layer-separation", "layer_separation", float, "layer separation in nm", 1e-3, 1e9
    )
    permittivity: float = _setting(12.9, "permittivity", "epsilonR", float, "relative permittivity", 1e-3, 1e6)
    clock_high_j: float = _setting(9.8e-22, "clock-high", "clock_high", float, "clock high in J", 1e-28, 1e-15)
    clock_low_j: float = _setting(3.8e-23, "clock-low", "clock_low", float, "clock low in J", 1e-28, 1e-15)
    clock_shift_j: float = _setting(0.0, "clock-shift", "clock_shift", float, "clock shift in J", -1e-15, 1e-15)

    def __post_init__(self) -> None:
        for name, setting in settings_of(self).items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, setting.check(value))
        if self.clock_low_j >= self.clock_high_j:
            raise QcacmmError(f"clock low is {self.clock_low_j} J; use less than clock high, {self.clock_high_j} J")

    def at_pitch(self, pitch_nm: float) -> Self:
        """Return these settings for the same circuit drawn at another pitch than 20 nm.

        Lengths grow with the pitch. Kink energies fall in proportion, so the clock's do too.
        """
        scale = pitch_nm / STANDARD_PITCH_NM
        scaled = {name: getattr(self, name) * scale for name in ("radius_nm", "layer_separation_nm")}
        scaled |= {name: getattr(self, name) / scale for name in ("clock_high_j", "clock_low_j", "clock_shift_j")}
        return replace(self, **{name: float(f"{value:.12g}") for name, value in scaled.items()})

    def changed(self, changes: dict[str, Any]) -> Self:
        """Return these settings with `changes`. A length of the run, or of one cycle, unsets its rival."""
        unset: dict[str, Any] = dict.fromkeys(self.outdated_by(changes))
        return replace(self, **(unset | changes))

    @classmethod
    def outdated_by(cls, changes: dict[str, Any]) -> set[str]:
        """Return both settings of each pair of rivals that `changes` touch."""
        return {name for pair in cls.rivals.items() if changes.keys() & pair for name in pair}

    def for_memory(self) -> Self:
        """Return these settings at the pace that suits a generated memory."""
        return self

    @property
    def seed_used(self) -> int | None:
        """The seed of the engine's randomness, or None if it has none."""
        return None

    def reseeded(self, seed: int) -> Self:
        """Return these settings with another seed, if the engine has any randomness."""
        return self


@dataclass(frozen=True, kw_only=True)
class CosineOptions(Options):
    """Settings of the engines that run on QCADesigner's clamped cosine clock, which has no lags there.

    `samples` wins over `samples_per_cycle`. With neither, enough are chosen.
    """

    rivals: ClassVar[dict[str, str]] = {"samples": "samples_per_cycle"}
    convergence: ClassVar[str] = "all converged"
    """What can be said of a run in which no sample reached the limit of iterations."""

    solves_samples: ClassVar[bool] = True
    """Whether the number of samples changes the result."""

    samples: int | None = _setting(None, "samples", "number_of_samples", int, "number of samples", 1, limits.SAMPLES)
    samples_per_cycle: int | None = _setting(
        None, "samples-per-cycle", "samples_per_cycle", int, "number of samples a clock cycle", 8, 1e8
    )
    clock_amplitude: float = _setting(
        2.0, "clock-amplitude", "clock_amplitude_factor", float, "clock amplitude factor", 1e-3, 1e3
    )
    lag0_deg: float = _skew(0)
    lag1_deg: float = _skew(1)
    lag2_deg: float = _skew(2)
    lag3_deg: float = _skew(3)

    @property
    def lags_deg(self) -> tuple[float, float, float, float]:
        return self.lag0_deg, self.lag1_deg, self.lag2_deg, self.lag3_deg

    @property
    def title(self) -> str:
        """What a verdict calls a run with these settings."""
        return f"the {self.engine} engine"

    def for_run(self, cycles: int, exhaustive: bool = False) -> Self:
        """Return these settings with the length that a run of `cycles` has."""
        samples = self.samples or (self.samples_per_cycle or 0) * cycles or self._usual_samples(cycles)
        if samples < _FEWEST_SAMPLES_A_CYCLE * cycles:
            remedy = f"use {MEMORY_SAMPLES_A_CYCLE * cycles:,} or more, or leave the number unset"
            raise QcacmmError(f"{samples:,} samples are too few for {cycles:,} clock cycles; {remedy}")
        return replace(self, samples=samples)

    def _usual_samples(self, cycles: int) -> int:
        return usual_samples(cycles)

    def paced(self, cycles: int) -> Self:
        """Return the settings of a run of `cycles`, fit for a stimulus of any other length."""
        return replace(self, samples=None, samples_per_cycle=(self.for_run(cycles).samples or 0) // cycles)

    def for_lanes(self) -> Self:
        """Return these settings for trials that run side by side, which need a verdict and no waveform."""
        return self

    def replays(self, first_seed: int, count: int) -> "list[ReplayOptions]":
        """Return QCADesigner's runs with these settings, on `count` seeds."""
        raise QcacmmError(f"seeds belong to QCADesigner's bistable engine; the {self.engine} engine has none")


@dataclass(frozen=True, kw_only=True)
class BistableOptions(CosineOptions):
    """The default engine: the bistable model, converged on every cell."""

    engine = "bistable"
    section = "BISTABLE_OPTIONS"
    required_keys: ClassVar[dict[str, Any]] = {"number_of_samples": QCADESIGNER_SAMPLES}

    tolerance: float = _setting(1e-3, "tolerance", "convergence_tolerance", float, "convergence tolerance", 1e-12, 1)
    max_iterations: int = _setting(
        100, "max-iterations", "max_iterations_per_sample", int, "limit of iterations a sample", 1, 1e6
    )

    @property
    def title(self) -> str:
        return "the converged model"

    @property
    def converged(self) -> "BistableOptions":
        """The same settings for the default engine."""
        return BistableOptions(**{name: getattr(self, name) for name in settings_of(BistableOptions)})

    @property
    def first_runs(self) -> "list[ReplayOptions]":
        """The runs that QCADesigner's users see first with these settings, on Linux and on Windows."""
        return [ReplayOptions(**asdict(self.converged)), WindowsReplayOptions(**asdict(self.converged))]

    def for_memory(self) -> Self:
        return replace(self, samples_per_cycle=MEMORY_SAMPLES_A_CYCLE)

    def for_lanes(self) -> Self:
        return replace(self, tolerance=max(min(self.tolerance * _LANE_SLACK, _LOOSEST_TOLERANCE), self.tolerance))

    def replays(self, first_seed: int, count: int) -> "list[ReplayOptions]":
        return self.first_runs[0].replays(first_seed, count)


@dataclass(frozen=True, kw_only=True)
class ReplayOptions(BistableOptions):
    """QCADesigner 2.0.3's own bistable run, sample for sample. Seed 1 is its first run on Linux."""

    engine = "qcadesigner"
    convergence = "stopped on the last cell alone"
    windows: ClassVar[bool] = False

    seed: int = _setting(1, "seed", "seed", int, "seed of QCADesigner's sweep order", 0, 2**32 - 1)
    randomize: bool = _setting(True, "randomize", "randomize_cells", bool, "shuffle the cells before each sample")

    @property
    def title(self) -> str:
        return "QCADesigner's first run on Linux" if self.seed == 1 else f"QCADesigner's seed {self.seed}"

    @property
    def seed_used(self) -> int:
        return self.seed

    def reseeded(self, seed: int) -> Self:
        return replace(self, seed=seed)

    def replays(self, first_seed: int, count: int) -> "list[ReplayOptions]":
        require_type("seeds", count, Integral, "a whole number")
        if count < 1:
            raise QcacmmError(f"seeds is {count}; use 1 or more")
        limits.check("seeds", count, limits.SEEDS)
        return [self.reseeded((first_seed + offset) % 2**32) for offset in range(count)]


@dataclass(frozen=True, kw_only=True)
class WindowsReplayOptions(ReplayOptions):
    """The same run with the random numbers that QCADesigner draws on Windows. Seed 1 is its first run there."""

    engine = "qcadesigner-windows"
    windows = True

    @property
    def title(self) -> str:
        return "QCADesigner's first run on Windows" if self.seed == 1 else f"QCADesigner's seed {self.seed} on Windows"


@dataclass(frozen=True, kw_only=True)
class BathOptions(Options):
    """Settings of the engines that integrate the coherence vector. `duration_s=None` suits the stimulus."""

    usual_duration_s: ClassVar[float]

    radius_nm: float = _radius(80.0)
    temperature_k: float = _setting(1.0, "temperature", "T", float, "temperature in K", 0, 1e6)
    relaxation_s: float = _setting(1e-15, "relaxation", "relaxation", float, "relaxation time in s", 1e-20, 1e-6)
    time_step_s: float = _setting(1e-16, "time-step", "time_step", float, "Euler time step in s", 1e-22, 1e-9)
    duration_s: float | None = _setting(None, "duration", "duration", float, "duration of the run in s", 1e-16, 1)


@dataclass(frozen=True, kw_only=True)
class CoherenceOptions(BathOptions, CosineOptions):
    """The coherence vector engine. `duration_s` wins over `period_s`.

    It chooses its own steps: samples are only the moments that it reports, and `time_step_s` only goes to option files.
    """

    engine = "coherence"
    section = "COHERENCE_OPTIONS"
    usual_duration_s = 70e-12
    rivals: ClassVar[dict[str, str]] = {"samples": "samples_per_cycle", "duration_s": "period_s"}
    required_keys: ClassVar[dict[str, Any]] = {"algorithm": _EULER, "duration": usual_duration_s}
    solves_samples = False

    period_s: float | None = _setting(None, "period", "clock_period", float, "clock period in s", 1e-25, 1)
    qcadesigner_thermal: bool = _setting(
        False, "qcadesigner-thermal", "qcadesigner_thermal", bool, "use QCADesigner's tanh(E/kT) for tanh(E/2kT)"
    )

    def for_memory(self) -> Self:
        return replace(self, period_s=_COHERENCE_PERIOD_S)

    def for_run(self, cycles: int, exhaustive: bool = False) -> Self:
        duration_s = float(f"{cycles * (self.period_s or _COHERENCE_PERIOD_S):.12g}")
        if exhaustive and self.period_s is None:
            duration_s = self.usual_duration_s
        return replace(super().for_run(cycles), duration_s=self.duration_s or duration_s)

    def _usual_samples(self, cycles: int) -> int:
        """Each quarter cycle gets a whole number of points, so that logic is read at its exact moments."""
        quarters = 4 * cycles
        return quarters * max(math.ceil(_COHERENCE_POINTS / quarters), _COHERENCE_POINTS_A_CYCLE // 4)

    def paced(self, cycles: int) -> Self:
        period_s = (self.for_run(cycles).duration_s or 0) / cycles
        return replace(super().paced(cycles), duration_s=None, period_s=period_s)


@dataclass(frozen=True, kw_only=True)
class EnergyOptions(BathOptions):
    """QCADesigner-E's energy model: Euler steps under a clock with Gaussian edges."""

    engine = "energy"
    section = "COHERENCE_ENERGY_OPTIONS"
    usual_duration_s = 50e-12
    required_keys: ClassVar[dict[str, Any]] = {"algorithm": _EULER, "duration": usual_duration_s}

    period_s: float = _setting(4e-12, "period", "clock_period", float, "clock period in s", 1e-16, 1e-3)
    input_period_s: float | None = _setting(
        None, "input-period", "input_period", float, "input period of an exhaustive run in s", 1e-16, 1e-3
    )
    slope_s: float = _setting(1e-12, "slope", "t_slope_ramp", float, "rise and fall time of the clock in s", 1e-18, 1)


AnyOptions = TypeVar("AnyOptions", bound=Options)

ENGINES: dict[str, type[CosineOptions]] = {
    kind.engine: kind for kind in (BistableOptions, ReplayOptions, WindowsReplayOptions, CoherenceOptions)
}


def suits_pitch(suited_nm: float, pitch_nm: float) -> bool:
    """Tell whether settings for one pitch will do for cells at another."""
    return 1 / _PITCH_RATIO < pitch_nm / suited_nm < _PITCH_RATIO


def settings_at_pitch(pitch_nm: float, kind: type[Options] = BistableOptions) -> dict[str, float]:
    """Return the settings that depend on the pitch, by field name: QCADesigner's defaults, scaled from 20 nm."""
    require_type("pitch", pitch_nm, Real, "a number of nm")
    if not limits.LEAST_PITCH_NM <= pitch_nm <= limits.MOST_PITCH_NM:
        remedy = f"use a value from {limits.LEAST_PITCH_NM} to {limits.MOST_PITCH_NM}"
        raise QcacmmError(f"pitch is {pitch_nm:g} nm; {remedy}")
    scaled = kind().at_pitch(pitch_nm)
    return {name: getattr(scaled, name) for name in ("radius_nm", "layer_separation_nm", "clock_high_j", "clock_low_j")}


def describe_pitch(pitch_nm: float, kind: type[Options] = BistableOptions) -> str:
    """Return the flags that `--pitch` stands for, as in `--radius 3.25 --layer-separation 0.575 ...`."""
    settings = settings_of(kind)
    return " ".join(f"--{settings[name].flag} {value:g}" for name, value in settings_at_pitch(pitch_nm, kind).items())
