"""Walks over signals that depend on each other. None recurses, since a chain of signals can be very long."""

from collections.abc import Callable, Container, Iterable, Iterator

Sources = Callable[[int], Iterable[int]]


def sources_first(starts: Iterable[int], sources: Sources) -> list[int]:
    """Return `starts` and all that they depend on. A signal comes after its sources, except around a loop."""
    return [signal for signal, loop in _walk(starts, sources) if not loop]


def cut_loops(starts: Iterable[int], sources: Sources, preferred: Container[int]) -> set[int]:
    """Return some signals, `preferred` ones where possible, such that every loop passes through one of them."""
    signals = sources_first(starts, sources)
    cuts: set[int] = set()
    count = -1
    while len(cuts) > count:
        count = len(cuts)
        for signal, loop in _walk(signals, lambda signal: () if signal in cuts else sources(signal)):
            if loop and cuts.isdisjoint(loop):
                cuts.add(next((member for member in loop if member in preferred), signal))
    return cuts


def _walk(starts: Iterable[int], sources: Sources) -> Iterator[tuple[int, list[int]]]:
    """Search depth first. Yield each signal as it is finished, and each one that closes a loop, with that loop."""
    seen = set()
    for start in starts:
        if start in seen:
            continue
        seen.add(start)
        path = [start]
        depths = {start: 0}
        waiting = [iter(sources(start))]
        while path:
            source = next(waiting[-1], None)
            if source is None:
                waiting.pop()
                del depths[path[-1]]
                yield path.pop(), []
            elif source in depths:
                yield source, path[depths[source] :]
            elif source not in seen:
                seen.add(source)
                depths[source] = len(path)
                path.append(source)
                waiting.append(iter(sources(source)))
