"""Recurrent operators. Each case is invoked twice, so that the state carries over."""

import math

from suite.draw import RELU, RELU6, TANH, Draw, recipe
from suite.graph import FLOAT, INT, Kind

ABSENT = -1


class Cell:
    """Draws the tensors of a recurrent layer, in float32 or with dynamic-range weights."""

    def __init__(self, d: Draw) -> None:
        self.d, self.dynamic = d, d.scheme == "dynamic"
        self.batch, self.depth, self.time_major = d.between(1, 3), d.between(1, 20), d.chance()
        self.cells = d.between(2, 20)
        self.options = {"fusedActivationFunction": d.pick(TANH, TANH, RELU6), "asymmetricQuantizeInputs": d.chance()}
        d.steps = 2
        d.slack = 0.01 if self.dynamic else 1e-6  # a state that rounds the other way moves all later steps

    def input(self, *, sequence: bool) -> int:
        time = self.d.between(1, 4)
        leading = ([time, self.batch] if self.time_major else [self.batch, time]) if sequence else [self.batch]
        return self.d.input(FLOAT, [*leading, self.depth], (-1, 1))

    def weights(self, *shape: int) -> int:
        reach = 1 / math.sqrt(shape[-1])
        kind = Kind("int8", reach / 127) if self.dynamic else FLOAT
        return self.d.constant(self.d.values(kind, shape, (-0.99 * reach, 0.99 * reach)), kind)

    def vector(self, size: int) -> int:
        return self.d.constant(self.d.values(FLOAT, [size], (-1, 1)), FLOAT)

    def state(self, size: int) -> int:
        return self.d.tensor(FLOAT, [self.batch, size], variable=True)

    def rnn(self) -> list[int]:
        units = self.d.between(1, 20)
        return [self.weights(units, self.depth), self.weights(units, units), self.vector(units), self.state(units)]

    def lstm(self, *, may_normalize: bool) -> tuple[list[int], list[int], list[int]]:
        """Returns the weights and biases, the two states, and the layer normalization's weights."""
        d, cells = self.d, self.cells
        coupled, peepholes, projects, normalizes = (d.chance(0.25) for _ in range(4))
        outputs, gates = d.between(1, 12) if projects else cells, [not coupled, True, True, True]
        tensors = [self.weights(cells, n) if gate else ABSENT for n in (self.depth, outputs) for gate in gates]
        tensors += [self.weights(cells) if gate and peepholes else ABSENT for gate in gates[:3]]
        tensors += [self.vector(cells) if gate else ABSENT for gate in gates]
        tensors += [self.weights(outputs, cells), d.pick(ABSENT, self.vector(outputs))] if projects else [ABSENT] * 2
        norms = [self.vector(cells) if gate and normalizes and may_normalize else ABSENT for gate in gates]
        return tensors, [self.state(outputs), self.state(cells)], norms

    def clips(self) -> dict[str, float]:
        return {"cellClip": self.d.pick(0, 0.6, 10), "projClip": self.d.pick(0, 0.3)}


@recipe("RNN UNIDIRECTIONAL_SEQUENCE_RNN", "float32 dynamic")
def rnn(d: Draw) -> None:
    cell = Cell(d)
    inputs = [cell.input(sequence=d.operator != "RNN"), *cell.rnn()]
    if d.operator == "RNN":
        d.finish(inputs, FLOAT, "RNN", **cell.options)
    else:
        d.finish(inputs, FLOAT, "SequenceRNN", timeMajor=cell.time_major, **cell.options)


@recipe("BIDIRECTIONAL_SEQUENCE_RNN", "float32 dynamic")
def two_rnns(d: Draw) -> None:
    cell, merged = Cell(d), d.chance()
    cell.time_major &= not cell.dynamic  # TensorFlow Lite gets that wrong
    inputs = [cell.input(sequence=True), *cell.rnn(), *cell.rnn(), *[ABSENT] * 3]
    fields = {"timeMajor": cell.time_major, "mergeOutputs": merged, **cell.options}
    d.finish(inputs, [FLOAT] * (2 - merged), "BidirectionalSequenceRNN", **fields)


@recipe("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", "float32 dynamic")
def lstm(d: Draw) -> None:
    cell = Cell(d)
    weights, states, norms = cell.lstm(may_normalize=True)
    inputs = [cell.input(sequence=d.operator != "LSTM"), *weights, *states, *norms]
    fields = cell.options | cell.clips()
    if d.operator == "LSTM":
        d.finish(inputs, FLOAT, "LSTM", **fields)
    else:
        d.finish(inputs, FLOAT, "UnidirectionalSequenceLSTM", timeMajor=cell.time_major, **fields)


@recipe("BIDIRECTIONAL_SEQUENCE_LSTM", "float32 dynamic")
def two_lstms(d: Draw) -> None:
    cell = Cell(d)
    merged = cell.time_major and d.chance()  # otherwise TensorFlow Lite reads out of bounds
    (forward, forward_states, _), (backward, backward_states, _) = (cell.lstm(may_normalize=False) for _ in range(2))
    inputs = [cell.input(sequence=True), *forward, *backward, *forward_states, *backward_states, *[ABSENT] * 9]
    fields = {"timeMajor": cell.time_major, "mergeOutputs": merged, **cell.options, **cell.clips()}
    d.finish(inputs, [FLOAT] * (2 - merged), "BidirectionalSequenceLSTM", **fields)


@recipe("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", "q8")
def integer_lstm(d: Draw) -> None:
    d.steps, batch, depth, cells = 2, d.between(1, 3), d.between(1, 20), d.between(1, 20)
    sequence, gates = d.operator != "LSTM", [d.chance(0.7), True, True, True]
    peepholes, projects, normalizes = (d.chance(0.3) for _ in range(3))
    hidden, weight = Kind("int8", 1 / 128, d.between(-9, 9)), Kind("int8", d.spread(0.002, 0.006))
    output, fine = d.kind(1) if projects else hidden, Kind("int16", d.spread(3e-5, 1e-4))

    def constants(present: list[bool], kind: Kind, *shape: int) -> list[int]:
        bounds = (-9e3, 9e3) if kind == INT else None
        return [d.constant(d.values(kind, shape, bounds), kind) if wanted else ABSENT for wanted in present]

    inputs = [d.input(d.kind(1), [batch, *[d.between(1, 4)] * sequence, depth])]
    inputs += constants(gates, weight, cells, depth) + constants(gates, weight, cells, cells)
    inputs += constants([gate and peepholes for gate in gates[:3]], fine, cells) + constants(gates, INT, cells)
    inputs += constants([projects], weight, cells, cells) + constants([projects and d.chance()], INT, cells)
    states = output, Kind("int16", 2.0 ** -d.between(10, 13))
    inputs += [d.tensor(kind, [batch, cells], variable=True) for kind in states]
    inputs += constants([gate and normalizes for gate in gates], fine, cells)
    table = "UnidirectionalSequenceLSTM" if sequence else "LSTM"
    clips = {"cellClip": d.pick(0, 0.6, 10), "projClip": d.pick(0, 0.3)}
    node = d.finish(inputs, output, table, fusedActivationFunction=TANH, **clips)
    node.intermediates = [d.tensor(kind, [0]) for kind in [Kind("int16", 2**-12)] * 4 + [hidden]]


@recipe("SVDF", "float32 dynamic")
def svdf(d: Draw) -> None:
    cell, rank, units, memory = Cell(d), d.between(1, 3), d.between(1, 9), d.between(1, 9)
    inputs = [cell.input(sequence=False), cell.weights(rank * units, cell.depth), cell.weights(rank * units, memory)]
    inputs += [d.pick(ABSENT, cell.vector(units)), cell.state(rank * units * memory)]
    d.finish(inputs, FLOAT, "SVDF", rank=rank, **cell.options)


@recipe("SVDF", "q8")
def integer_svdf(d: Draw) -> None:
    d.steps, batch, depth = 2, d.between(1, 3), d.between(1, 20)
    rank, units, memory = d.between(1, 3), d.between(1, 9), d.between(1, 9)
    feature, time = Kind("int8", d.spread(0.002, 0.006)), Kind("int16", d.spread(1e-4, 3e-4))
    inputs = [
        d.input(d.kind(1), [batch, depth]),
        d.constant(d.values(feature, [rank * units, depth]), feature),
        d.constant(d.values(time, [rank * units, memory], (-1, 1)), time),
        d.constant(d.values(INT, [units], (-1e6, 1e6))),
        d.tensor(Kind("int16", d.spread(5e-4, 2e-3)), [batch, rank * units * memory], variable=True),
    ]
    d.finish(inputs, d.kind(2), "SVDF", rank=rank, fusedActivationFunction=RELU)
