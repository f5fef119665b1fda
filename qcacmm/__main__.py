"""The `qcacmm` program."""

import gc
import os
import sys


def run() -> None:
    """Run the command line in a process of its own, tuned for a short life."""
    # Nothing here calls BLAS, and importing numba creates a great many objects that are never garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(500_000)
    # Figures only go to files, and a notebook names a backend of its own that matplotlib would fail to find here.
    os.environ["MPLBACKEND"] = "agg"
    from qcacmm.cli.main import INTERRUPTED, main
    from qcacmm.cli.streams import forgiving

    sys.stdout = forgiving(sys.stdout)
    sys.stderr = forgiving(sys.stderr)
    try:
        main(prog_name="qcacmm")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            # Files are closed by now, and worker threads would otherwise finish their runs first.
            sys.stdout.flush()
            os._exit(INTERRUPTED)
        raise
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
