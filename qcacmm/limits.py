"""The largest jobs that are accepted. Each is checked before the memory for it is allocated."""

from qcacmm.errors import QcacmmError

CELLS = 4_000_000
LAYOUT_BYTES = 6_000_000_000
GRID_SITES = 100_000_000
GRID_SITES_PER_CELL = 1_000
GRID_LAYERS = 1_000
RESULT_BYTES = 4_000_000_000
TABLE_BYTES = 100_000_000
COORDINATE_NM = 1e15
LEAST_PITCH_NM = 0.01
MOST_PITCH_NM = 1000
NEIGHBOURS = 2_000
COUPLINGS = 400_000_000
EXHAUSTIVE_INPUTS = 18
SAMPLES = 2_000_000_000
TRACE_VALUES = 250_000_000
TIME_STEPS = 2_000_000_000
CYCLES = 5_000_000
HOLD = 1_000
TRIALS = 10_000_000
SEEDS = 100_000
CELLS_FOR_PARTS = 1_000_000
PUBLISHED_ROWS = 1_000
PUBLISHED_COLUMNS = 200
FORMULA_LETTERS = 1_000_000
FORMULA_DEPTH = 200
FORMULA_BITS = 4_096
FORMULA_DELAY = 10_000
SPECIFICATION_GATES = 1_000_000
VERILOG_BYTES = 5_000_000
YOSYS_JSON_BYTES = 300_000_000
YOSYS_SECONDS = 120


def check(what: str, value: float, limit: float, remedy: str = "", source: str = "") -> None:
    """Refuse a job in which `value`, a count of `what`, exceeds `limit`."""
    if value > limit:
        count = f"{value:,.0f}" if value < 1e18 else "too many"
        message = f"{count} {what}: the limit is {limit:,.0f}"
        raise QcacmmError(f"{message}; {remedy}" if remedy else message, source)
