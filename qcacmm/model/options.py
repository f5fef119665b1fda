"""Engine settings. The class selects the engine, and the defaults are QCADesigner's."""

import math
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import STANDARD_PITCH_NM

QCADESIGNER_SAMPLES = 12_800
"""QCADesigner's default number of samples. It is for the whole run, however many cycles that has."""

_USUAL_SAMPLES_A_CYCLE = 400


def usual_samples(cycles: int) -> int:
    """Return the samples for a bistable run of `cycles`: QCADesigner's default, or more if the run is long."""
    return max(QCADESIGNER_SAMPLES, _USUAL_SAMPLES_A_CYCLE * cycles)


def crash_warning(samples: int, vectors: int) -> str | None:
    """Return a warning if QCADesigner cannot run this vector table, as it multiplies the two counts in 32 bits."""
    if samples * vectors <= 2**31:
        return None
    return f"QCADesigner crashes on this run: {samples:,} samples times {vectors:,} vectors exceed 2^31."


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


@dataclass(frozen=True, kw_only=True)
class CosineOptions(Options):
    """Settings of the engines that run on QCADesigner's clamped cosine clock, which has no lags there.

    `samples` wins over `samples_per_cycle`. With neither, enough are chosen.
    """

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


@dataclass(frozen=True, kw_only=True)
class BistableOptions(CosineOptions):
    """The default engine: the bistable model, converged on every cell."""

    engine = "bistable"
    section = "BISTABLE_OPTIONS"

    tolerance: float = _setting(1e-3, "tolerance", "convergence_tolerance", float, "convergence tolerance", 1e-12, 1)
    max_iterations: int = _setting(
        100, "max-iterations", "max_iterations_per_sample", int, "limit of iterations a sample", 1, 1e6
    )


@dataclass(frozen=True, kw_only=True)
class ReplayOptions(BistableOptions):
    """QCADesigner 2.0.3's own bistable run, sample for sample. Seed 1 is its first run on Linux."""

    engine = "qcadesigner"

    seed: int = _setting(1, "seed", "seed", int, "seed of QCADesigner's sweep order", 0, 2**32 - 1)
    randomize: bool = _setting(True, "randomize", "randomize_cells", bool, "shuffle the cells before each sample")


@dataclass(frozen=True, kw_only=True)
class WindowsReplayOptions(ReplayOptions):
    """The same run with the random numbers that QCADesigner draws on Windows. Seed 1 is its first run there."""

    engine = "qcadesigner-windows"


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

    period_s: float | None = _setting(None, "period", "clock_period", float, "clock period in s", 1e-25, 1)
    qcadesigner_thermal: bool = _setting(
        False, "qcadesigner-thermal", "qcadesigner_thermal", bool, "use QCADesigner's tanh(E/kT) for tanh(E/2kT)"
    )


@dataclass(frozen=True, kw_only=True)
class EnergyOptions(BathOptions):
    """QCADesigner-E's energy model: Euler steps under a clock with Gaussian edges."""

    engine = "energy"
    section = "COHERENCE_ENERGY_OPTIONS"
    usual_duration_s = 50e-12

    period_s: float = _setting(4e-12, "period", "clock_period", float, "clock period in s", 1e-16, 1e-3)
    input_period_s: float | None = _setting(
        None, "input-period", "input_period", float, "input period of an exhaustive run in s", 1e-16, 1e-3
    )
    slope_s: float = _setting(1e-12, "slope", "t_slope_ramp", float, "rise and fall time of the clock in s", 1e-18, 1)


AnyOptions = TypeVar("AnyOptions", bound=Options)

ENGINES: dict[str, type[CosineOptions]] = {
    kind.engine: kind for kind in (BistableOptions, ReplayOptions, WindowsReplayOptions, CoherenceOptions)
}


def settings_at_pitch(pitch_nm: float, kind: type[Options] = BistableOptions) -> dict[str, float]:
    """Return the settings that depend on the pitch, by field name: QCADesigner's defaults, scaled from 20 nm."""
    if not 0.01 <= pitch_nm <= 1000:
        raise QcacmmError(f"pitch is {pitch_nm:g} nm; use a value from 0.01 to 1000")
    scaled = kind().at_pitch(pitch_nm)
    return {name: getattr(scaled, name) for name in ("radius_nm", "layer_separation_nm", "clock_high_j", "clock_low_j")}


def describe_pitch(pitch_nm: float, kind: type[Options] = BistableOptions) -> str:
    """Return the flags that `--pitch` stands for, as in `--radius 3.25 --layer-separation 0.575 ...`."""
    settings = settings_of(kind)
    return " ".join(f"--{settings[name].flag} {value:g}" for name, value in settings_at_pitch(pitch_nm, kind).items())


PER_CYCLE = {"samples": "samples_per_cycle", "duration_s": "period_s"}
"""The settings that give the length of a whole run, each with its rival that gives the length of one cycle."""


def override(options: AnyOptions, changes: dict[str, Any]) -> AnyOptions:
    """Return `options` with `changes`. A length of the run, or of one cycle, unsets its rival."""
    rivals = PER_CYCLE.items() if isinstance(options, CosineOptions) else ()
    changes = {name: None for pair in rivals if changes.keys() & pair for name in pair} | changes
    return replace(options, **changes)
