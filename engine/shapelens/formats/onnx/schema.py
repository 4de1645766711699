"""The fields of an ONNX file that we read. The rest survive as unknown fields."""

from shapelens.formats.protobuf import Schema

SCHEMA = Schema(
    "onnx",
    {
        "Model": "1 ir_version int64, 2 producer_name bytes, 3 producer_version bytes, 4 domain bytes, "
        "5 model_version int64, 6 doc_string bytes, 7 graph Graph, 8 opset_import Opset*, 14 metadata_props Entry*, "
        "20 training_info Training*, 25 functions Function*",
        "Opset": "1 domain string, 2 version int64",
        "Entry": "1 key bytes, 2 value bytes",
        "Training": "1 initialization Graph, 2 algorithm Graph",
        "Graph": "1 node Node*, 2 name bytes, 5 initializer Tensor*, 11 input ValueInfo*, 12 output ValueInfo*, "
        "13 value_info ValueInfo*, 15 sparse_initializer Sparse*",
        "Function": "1 name string, 4 input string*, 5 output string*, 6 attribute string*, 7 node Node*, "
        "9 opset_import Opset*, 10 domain string, 11 attribute_proto Attribute* lazy, 12 value_info ValueInfo*, "
        "13 overload string",
        "Node": "1 input string*, 2 output string*, 3 name string, 4 op_type string, 5 attribute Attribute* lazy, "
        "7 domain string, 8 overload string, 9 metadata_props Entry* lazy",
        "Attribute": "1 name string, 2 f float, 3 i int64, 4 s bytes, 5 t Tensor, 6 g Graph, 7 floats float*, "
        "8 ints int64*, 9 strings bytes*, 10 tensors Tensor*, 11 graphs Graph*, 14 tp Type lazy, "
        "15 type_protos Type* lazy, 20 type int32, 21 ref_attr_name string, 22 sparse_tensor Sparse, "
        "23 sparse_tensors Sparse*",
        "Tensor": "1 dims int64*, 2 data_type int32, 4 float_data float* packed bulk, 5 int32_data int32* packed bulk, "
        "6 string_data bytes*, 7 int64_data int64* packed bulk, 8 name string, 9 raw_data bytes bulk, "
        "10 double_data double* packed bulk, 11 uint64_data uint64* packed bulk, 13 external_data Entry*, "
        "14 data_location int32",
        "Sparse": "1 values Tensor, 2 indices Tensor, 3 dims int64*",
        "ValueInfo": "1 name string, 2 type Type lazy",
        "Type": "1 tensor_type TensorType oneof, 4 sequence_type Holder oneof, 5 map_type Unread oneof, "
        "7 opaque_type Unread oneof, 8 sparse_tensor_type Unread oneof, 9 optional_type Holder oneof",
        "Unread": "",
        "Holder": "1 elem_type Type",
        "TensorType": "1 elem_type int32, 2 shape Shape",
        "Shape": "1 dim Dimension*",
        "Dimension": "1 dim_value int64 oneof, 2 dim_param string oneof",
    },
)

EXTERNAL = 1
"""The `data_location` of a tensor whose contents are in another file."""

ATTRIBUTE_FIELDS = {
    1: "f",
    2: "i",
    3: "s",
    4: "t",
    5: "g",
    6: "floats",
    7: "ints",
    8: "strings",
    9: "tensors",
    10: "graphs",
    11: "sparse_tensor",
    12: "sparse_tensors",
    13: "tp",
    14: "type_protos",
}
"""The field that holds an attribute's value, by its `type`."""
