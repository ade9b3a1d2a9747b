"""Operators that run subgraphs, and those that keep variables and tables."""

import numpy as np
from flatbuffers import flexbuffers

from suite.draw import Draw, recipe
from suite.graph import BOOL, INT, LONG, Graph, Kind

RESOURCE = Kind("resource")
SMALL = (-5, 5)


def step(d: Draw, graph: Graph, x: int, shape: list[int]) -> int:
    """Combines x with a constant."""
    kind, operator = d.kind(), d.pick("ADD", "SUB", "MUL")
    result = graph.tensor(kind, shape)
    graph.node(
        operator, [x, graph.constant(d.values(kind, d.narrowed(shape), SMALL), kind)], [result], operator.title()
    )
    return result


def branch(d: Draw, shape: list[int]) -> int:
    graph = Graph(d.file)
    graph.returns(step(d, graph, graph.argument(d.kind(), shape), shape))
    return graph.index


@recipe("IF", "float32 int32")
def either(d: Draw) -> None:
    d.steps, shape, first = 2, d.shape(), np.array([d.chance()])
    inputs = [d.feed(BOOL, first, ~first), d.input(d.kind(), shape, SMALL)]
    d.finish(inputs, d.kind(), "If", thenSubgraphIndex=branch(d, shape), elseSubgraphIndex=branch(d, shape))


@recipe("STABLEHLO_CASE", "float32 int32")
def one_of(d: Draw) -> None:
    d.steps, shape = 2, d.shape()
    branches = [branch(d, shape) for _ in range(d.between(1, 3))]
    inputs = [d.input(INT, [], (-1, 3)), d.input(d.kind(), shape, SMALL)]
    d.finish(inputs, d.kind(), "StablehloCase", branchSubgraphIndices=branches)


@recipe("STABLEHLO_COMPOSITE", "float32 int32")
def composite(d: Draw) -> None:
    shape = d.shape()
    fields = {"name": "suite.step", "compositeAttributes": list(flexbuffers.Dumps({"unused": 1}))}
    x = d.input(d.kind(), shape, SMALL)
    d.finish([x], d.kind(), "StableHLOComposite", decompositionSubgraphIndex=branch(d, shape), **fields)


@recipe("WHILE", "float32 int32")
def countdown(d: Draw) -> None:
    d.steps, kind, shape = 2, d.kind(), d.shape()
    condition, body = Graph(d.file), Graph(d.file)
    left, _ = condition.argument(INT), condition.argument(kind, shape)
    condition.returns(condition.apply("GREATER", [left, condition.constant(0)], BOOL))
    left, x = body.argument(INT), body.argument(kind, shape)
    body.returns(body.apply("SUB", [left, body.constant(1)], INT, "Sub"), step(d, body, x, shape))
    inputs = [d.input(INT, [], (0, 5)), d.input(kind, shape, SMALL)]
    d.finish(inputs, [INT, kind], "While", condSubgraphIndex=condition.index, bodySubgraphIndex=body.index)


def initializer(d: Draw) -> Graph:
    graph = Graph(d.file)
    d.node("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=graph.index)
    return graph


@recipe("ASSIGN_VARIABLE", "float32 int32 int64")
def variable(d: Draw) -> None:
    d.steps, kind, shape, setup = 2, d.kind(), d.shape(), initializer(d)
    first, handle = (graph.apply("VAR_HANDLE", [], RESOURCE, "VarHandle", sharedName="v") for graph in (setup, d))
    setup.node("ASSIGN_VARIABLE", [first, setup.constant(d.values(kind, shape, SMALL), kind)], [])
    before = d.tensor(kind, shape)
    d.node("READ_VARIABLE", [handle], [before])
    after = d.apply("ADD", [before, d.input(kind, shape, SMALL)], kind, "Add")
    d.node("ASSIGN_VARIABLE", [handle, after], [])
    d.returns(after)


@recipe("HASHTABLE_FIND", "int64 string")
def table(d: Draw) -> None:
    key, value, setup = d.kind(), LONG if d.scheme == "string" else Kind("string"), initializer(d)
    fields = {"tableId": d.between(0, 9), "keyDtype": key.code, "valueDtype": value.code}
    first, handle = (graph.apply("HASHTABLE", [], RESOURCE, "Hashtable", **fields) for graph in (setup, d))
    keys = np.unique(d.values(key, [5], SMALL))
    entries = [setup.constant(keys, key), setup.constant(d.values(value, keys.shape), value)]
    setup.node("HASHTABLE_IMPORT", [first, *entries], [])
    d.finish([handle, d.input(key, d.shape(1, 2), SMALL), d.constant(d.values(value, [1]), value)], value)
    d.returns(d.apply("HASHTABLE_SIZE", [handle], LONG))
