"""A specification over time, as gates for a proof."""

from qcacmm.model.gates import FALSE, TRUE
from qcacmm.model.specification import Promise, Scene, Specification
from qcacmm.netlist.graphs import cut_loops

_Place = tuple[int, int, int]
"""A node of the specification, the slot whose vector is on its inputs, and the slot whose state its registers hold."""


class SpecifiedPromises:
    """What each output should show in a slot.

    A register that an output shows had, in earlier slots, what the circuit showed. Any other that is part of a loop may
    hold anything `scene.depth` slots back.
    """

    def __init__(self, specification: Specification, scene: Scene) -> None:
        self._specification = specification
        self._scene = scene
        self._pins = {variable // 2: name for name, variable in specification.inputs.items()}
        self._nexts = {register.now // 2: register.next for register in specification.registers}
        self._starts = {
            now // 2: (FALSE, TRUE)[start] for now, _, start in specification.registers if start is not None
        }
        self._shown = {
            value // 2: (name, value % 2)
            for name, (value, cared) in specification.outputs.items()
            if value // 2 in self._nexts and cared == TRUE
        }
        self._looped = cut_loops(self._nexts, self._sources, self._nexts)
        self._literals: dict[_Place, int] = {}

    def _sources(self, node: int) -> list[int]:
        if node in self._nexts:
            return [] if node in self._shown else [self._nexts[node] // 2]
        return [literal // 2 for literal in self._specification.gates.nodes[node] or ()]

    def __call__(self, name: str, slot: int) -> Promise:
        return Promise(*(self._literal(literal, slot, slot) for literal in self._specification.outputs[name]))

    def _literal(self, literal: int, vector: int, state: int) -> int:
        goal = self._place(literal, vector, state)
        waiting = [goal]
        while waiting:
            place = waiting[-1]
            parts = self._parts(place)
            if missing := [part for part, _ in parts if part not in self._literals]:
                waiting += missing
                continue
            if place not in self._literals:
                self._literals[place] = self._make(place, [self._literals[part] ^ sign for part, sign in parts])
            waiting.pop()
        return self._literals[goal] ^ literal % 2

    def _place(self, literal: int, vector: int, state: int) -> _Place:
        """A register that is read for the next vector is still the one that this vector's outputs saw."""
        node = literal // 2
        is_hidden = node in self._nexts and node not in self._shown
        return node, state if is_hidden else vector, state

    def _parts(self, place: _Place) -> list[tuple[_Place, int]]:
        """Return what a place is made from, each with 1 if it is inverted."""
        node, vector, state = place
        if node not in self._nexts:
            pair = self._specification.gates.nodes[node] or ()
            return [(self._place(literal, vector, state), literal % 2) for literal in pair]
        is_past_output = node in self._shown and state < vector
        if is_past_output or (node in self._looped and state <= -self._scene.depth):
            return []
        return [(self._place(self._nexts[node], state, state - 1), self._nexts[node] % 2)]

    def _make(self, place: _Place, parts: list[int]) -> int:
        node, vector, state = place
        scene = self._scene
        if parts:
            return scene.gates.all_of(parts)
        if node in self._pins:
            return scene.pin(self._pins[node], vector)
        if node in self._shown:
            name, sign = self._shown[node]
            return scene.shown(name, state) ^ sign
        if node in self._starts and scene.has_woken:
            return self._starts[node]
        return scene.gates.variable() if node else FALSE
