"""ShapeCalc, which computes shapes in gradient graphs. A file holds only the name and the state of each function."""

from shapelens.formats.mindir.operators import TABLE
from shapelens.ir.constants import lift
from shapelens.ir.graph import Functor
from shapelens.ir.values import Undecided
from shapelens.rules import shapes
from shapelens.rules.arguments import Values, as_int, as_ints, as_tensor
from shapelens.rules.context import Context
from shapelens.rules.sources import Attr, Inputs


def _shape_calc(ctx: Context, functor: Functor, inputs: Values) -> object:
    name = functor.name.removeprefix("ShapeCalc_")
    shape = as_tensor(ctx, inputs[0]).shape
    if name == "g_dyn_size":
        return shapes.numbers([as_tensor(ctx, inputs[0]).size])
    if name == "ReduceShape":
        return shapes.reduction_shapes(ctx, shape, as_ints(ctx, inputs[1]), bool(functor.state))
    if name == "BroadcastGradientArgs":
        return shapes.stretched_axes(ctx, shape, as_tensor(ctx, inputs[1]).shape, as_int(ctx, lift(functor.state)))
    raise Undecided(f"the file does not say what the shape function {name} computes")


TABLE.binder("shape")("ShapeCalc", _shape_calc, functor=Attr("functor"), inputs=Inputs())
