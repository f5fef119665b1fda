"""The Boolean memory as gates, for a proof. `reference` is the same model on bits."""

from qcacmm.cmm.spec import CLEAR_PIN, Design
from qcacmm.model.gates import FALSE, TRUE, invert
from qcacmm.model.specification import Promise, Scene


class MemoryPromises:
    """What each output of a memory should show for a vector, given what its memory cells showed before."""

    def __init__(self, design: Design, scene: Scene) -> None:
        self._spec = spec = design.spec
        self._reads_new = design.timing.reads == "new"
        self._scene = scene
        self._x_names = spec.x_names
        self._y_names = spec.y_names
        self._memory_names = spec.memory_names
        self._neurons = {name: divmod(place, spec.columns) for place, name in enumerate(self._memory_names)}
        self._z_places = {name: place for place, name in enumerate(spec.z_names)}

    def __call__(self, name: str, slot: int) -> Promise:
        if name in self._neurons:
            return Promise(self._written(*self._neurons[name], slot), TRUE)
        spec = self._spec
        place = self._z_places[name]
        rows = range(place + 1 if spec.tapped else spec.rows)
        column = 0 if spec.tapped else place
        # A serial wire gives each row's bit a cycle after that of the row above.
        slots = [slot - row if spec.readout.is_serial else slot for row in rows]
        cues = [self._scene.pin(self._x_names[row], when) for row, when in zip(rows, slots)]
        read = self._shown if self._reads_new else self._before
        stored = [read(row, column, when) for row, when in zip(rows, slots)]
        return Promise(spec.readout.answer_gate(self._scene.gates, cues, stored), TRUE)

    def _shown(self, row: int, column: int, slot: int) -> int:
        return self._scene.shown(self._memory_names[row * self._spec.columns + column], slot)

    def _before(self, row: int, column: int, slot: int) -> int:
        """A clear takes effect after its vector's write."""
        cleared = self._scene.pin(CLEAR_PIN, slot - 1) if self._spec.clear else FALSE
        return self._scene.gates.both(self._shown(row, column, slot - 1), invert(cleared))

    def _written(self, row: int, column: int, slot: int) -> int:
        scene = self._scene
        trained = scene.gates.both(scene.pin(self._x_names[row], slot), scene.pin(self._y_names[column], slot))
        return scene.gates.either(self._before(row, column, slot), trained)
