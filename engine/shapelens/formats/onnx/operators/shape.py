from shapelens.formats.onnx.operators import TABLE
from shapelens.rules import control, optionals, sequences, shapes
from shapelens.rules.layout import parts
from shapelens.rules.sources import Attr, Input, Inputs

bind = TABLE.binder("shape")
bind("Shape", shapes.shape_of, start=Attr("start"), stop=Attr("end"))
bind("Size", shapes.size_of)
bind("SequenceConstruct SequenceEmpty", control.make_tuple, items=Inputs(), is_list=True)
bind("SequenceAt", sequences.read)
bind("SequenceLength", sequences.length_of)
bind("SequenceInsert", sequences.insert, index=Input(2))
bind("SequenceErase", sequences.erase, index=Input(1))
bind("Optional", optionals.optional)
bind("OptionalHasElement", optionals.has_element)
bind("OptionalGetElement", optionals.get_element)

bind = TABLE.binder("layout")
bind("SplitToSequence", sequences.split_to_sequence, axis=Attr("axis"), keeps=Attr("keepdims"))
bind("ConcatFromSequence", parts.join_sequence, axis=Attr("axis"), new_axis=Attr("new_axis"))
