"""The constant inputs that are not learned numbers as they stand: scales, zero points, tables and packed weights."""

from shapelens.formats.onnx.operators import TABLE

stores = TABLE.stores
stores("QuantizeLinear DequantizeLinear com.microsoft:QuantizeLinear com.microsoft:DequantizeLinear", derived=(1, 2))
stores("MatMulInteger ConvInteger com.microsoft:DynamicQuantizeMatMul", derived=(2, 3))
stores("QLinearMatMul QLinearConv com.microsoft:QLinearAdd com.microsoft:QLinearMul", derived=(1, 2, 4, 5, 6, 7))
stores("com.microsoft:QGemm", derived=(1, 2, 4, 5, 7, 8))
stores("com.microsoft:MatMulIntegerToFloat", derived=(2, 3, 4, 5))
stores("com.microsoft:QAttention", derived=(3, 4, 6, 7))
stores("com.microsoft:DynamicQuantizeLSTM", derived=(8, 9, 10, 11))
stores("com.microsoft:MatMulNBits", derived=(2, 3, 4), packed=1)
stores("com.microsoft:MatMulBnb4", derived=(2,), packed=1)
stores("com.microsoft:GatherBlockQuantized", derived=(2, 3), packed=0)
stores("RotaryEmbedding", derived=(1, 2))
stores("com.microsoft:RotaryEmbedding", derived=(2, 3))
stores("com.microsoft:GroupQueryAttention", derived=(7, 8))
