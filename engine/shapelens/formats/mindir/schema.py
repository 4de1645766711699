"""MindIR's messages. Fields that nothing here reads are left out: they are kept as unknown fields."""

from __future__ import annotations

from shapelens.formats.protobuf import Schema

MESSAGES = {
    "Model": """1 ir_version string, 2 producer_name string, 3 producer_version string, 4 domain string,
        5 model_version string, 6 doc_string bytes, 7 graph Graph, 8 functions Graph*, 10 little_endian bool,
        12 primitives Primitive*, 13 mind_ir_version int64, 14 user_info Entry*""",
    "Entry": "1 key bytes, 2 value bytes",
    "Graph": """1 node Node*, 2 name string, 3 parameter Tensor*, 5 input ValueInfo*, 6 output ValueInfo*,
        8 attribute Attr* lazy, 10 map_parameter MapTensor*""",
    "Node": """1 input string*, 2 output string*, 3 name string, 4 op_type string, 5 attribute Attr* lazy,
        7 domain string""",
    "Primitive": "1 name string, 2 op_type string, 3 attribute Attr* lazy, 5 prim_type int32",
    "ValueInfo": "1 name string, 2 tensor Tensor*, 4 denotation string, 5 attr_info Attr",
    "Attr": """1 name string, 2 f float, 3 i int64, 4 d double, 5 s bytes, 6 t Tensor, 7 g Graph lazy,
        8 floats float*, 9 doubles double*, 10 ints int64*, 11 strings bytes*, 12 tensors Tensor*,
        15 ref_attr_name string, 16 type int32, 17 values Attr*, 18 seq_info SeqInfo, 19 functor Functor,
        20 graph_holder Unread lazy""",
    "Unread": "",
    "SeqInfo": "1 is_dyn_len bool, 2 tuple_elem_item Attr",
    "Tensor": """1 dims int64*, 2 data_type int32, 7 name string, 9 raw_data bytes bulk,
        12 external_data ExternalData, 13 ref_key string, 14 min_dims int64*, 15 max_dims int64*,
        16 compression_type int32""",
    "ExternalData": "1 location string, 2 offset int64, 3 length int64",
    "Functor": "1 type int32, 2 name string, 3 values Attr*",
    "MapTensor": "1 name string, 3 key_tensor Tensor, 4 value_tensor Tensor, 5 status_tensor Tensor",
}
SCHEMA = Schema("mindir", MESSAGES)

REFERENCE = "REF::"
"""Starts an `op_type` that names a primitive, a graph or a value."""
STORED_SHAPE = "shape"

FREE_SIZE, FREE_RANK = -1, -2


class Kind:
    """An attribute's `type`. Numbers and strings share theirs with tensors' `data_type`."""

    FLOAT, INT64, STRING, BOOL, DOUBLE = 1, 7, 8, 9, 11
    TENSOR, GRAPH, TENSORS, TUPLE, LIST, DICT, U_MONAD, IO_MONAD, NONE = range(17, 26)
    CLASS_TYPE, NAME_SPACE, SYMBOL, TYPE_NULL = range(33, 37)
    FUNCTOR, SCALAR, SCALAR_GRAPH = range(38, 41)
