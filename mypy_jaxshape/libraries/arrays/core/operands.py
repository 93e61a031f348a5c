"""`Op`: what every array rule is given, and how it finishes the rule's result."""

from __future__ import annotations

from mypy_jaxshape.libraries.arrays.checks.derivatives import marked, passed_on
from mypy_jaxshape.libraries.arrays.core.passing import PASSING_ON
from mypy_jaxshape.libraries.arrays.core.promotion import canonical
from mypy_jaxshape.libraries.arrays.core.static import StaticArguments
from mypy_jaxshape.libraries.silent import gradients, precision
from mypy_jaxshape.values import Array, Kind, List, OpenTuple, Value, Variadic, together


class Op(StaticArguments):
    __slots__ = ()

    def finish(self, result: Value) -> Value:
        """Give the arrays in a result their kind, and pass on what the inputs were suspected of."""
        if self.name in ("where", "norm", "sqrt") and self.run.tracing.depth and self.run.frame.checked:
            gradients.check_layer(self.run)
        if type(result) is Array:
            return self._finish_array(result)
        if isinstance(result, tuple):
            return tuple([self.finish(item) for item in result])
        if isinstance(result, List):
            return List(map(self.finish, result.items))
        if isinstance(result, Variadic):
            item = self.finish(result.item)
            return result if item is result.item else Variadic(item, result.count)
        if isinstance(result, OpenTuple):
            return OpenTuple(tuple(map(self.finish, result.items)))
        return result

    def _finish_array(self, result: Array) -> Array:
        kind = self._kind()
        array = Array(result.dims, canonical(result.dtype, self.x64), result.weak and not self.numpy, kind)
        array.inserted, array.columns = result.inserted, result.columns if self.numpy else None
        array.known = None if result.known is None or kind is Kind.TRACED else result.known
        array.outer, array.rests_on, derivative = result.outer, result.rests_on, None
        array.presumed, array.lineage = result.presumed, self.lineage
        if self.rests_on:
            array.rests_on = together(array.rests_on, self.rests_on)
        for one in self.inputs:
            if one.rests_on:
                array.rests_on = together(array.rests_on, one.rests_on)
            if one.dims[-1:] == (1,) and len(self.inputs) == 1 and one.dims[:-1] == array.dims:
                array.inserted = one
            if one.dtype is precision.HALF and array.dtype is not one.dtype:
                precision.widened(self.run, self.name, self.inputs, array)
            if one.presumed and not array.ranked:
                array.presumed = True
            array.outer, derivative = array.outer or one.outer, derivative or one.derivative
        return marked(array, passed_on(self.name, self.inputs)) if derivative else array

    def _kind(self) -> Kind:
        if not self.jax:
            return Kind.NUMPY if self.numpy else Kind.ANY
        if self.run.tracing.staging and self.name not in PASSING_ON:
            return Kind.TRACED
        kinds = [array.kind for array in self.inputs]
        if Kind.TRACED in kinds:
            return Kind.TRACED
        if self.run.tracing.staging:
            return Kind.JAX if kinds.count(Kind.NUMPY) < len(kinds) else Kind.TRACED
        return Kind.JAX if self.run.tracing.staging is None or Kind.JAX in kinds or Kind.ANY in kinds else Kind.CONCRETE
