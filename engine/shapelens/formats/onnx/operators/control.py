from shapelens.formats.onnx.operators import TABLE
from shapelens.rules import control, loops
from shapelens.rules.sources import Attr, Inputs
from shapelens.rules.table import CONTROL, PLUMBING

bind = TABLE.binder(PLUMBING)
bind("Constant", control.identity, x=Attr("value"))
bind("Identity", control.identity)

bind = TABLE.binder(CONTROL)
bind("Call", control.call, arguments=Inputs(1))
bind("If", control.branch)
bind("Loop", loops.loop, state=Inputs(3))
bind(
    "Scan",
    loops.scan,
    since=9,
    operands=Inputs(1),
    scanned=Attr("num_scan_inputs"),
    input_axes=Attr("scan_input_axes"),
    output_axes=Attr("scan_output_axes"),
)
bind("Scan", loops.batched_scan, operands=Inputs(2), scanned=Attr("num_scan_inputs"))
bind("SequenceMap", loops.map_sequence, operands=Inputs(1))
