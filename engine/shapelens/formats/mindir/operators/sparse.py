from shapelens.formats.mindir.operators import TABLE
from shapelens.rules import creation, gradients
from shapelens.rules.nn import bins, sparse
from shapelens.rules.sources import Attr, Input, Inputs, attributes

bind = TABLE.binder("reduction")
bind("SegmentSum SegmentMean SegmentMax SegmentMin SegmentProd", bins.reduce_segments)
bind(
    "UnsortedSegmentSum UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd",
    bins.reduce_segments,
    count=Input(2, "num_segments"),
)
bind(
    """SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN SparseSegmentSumWithNumSegments
    SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments SparseSegmentSumGrad SparseSegmentMeanGrad
    SparseSegmentSqrtNGrad""",
    bins.reduce_picked_segments,
    count=Input(3),
)
bind("CSRReduceSum", sparse.sum_rows, values=Input(2), shape=Input(3, "dense_shape"), axis=Input(4, "axis"))
bind("SetSize", sparse.set_sizes, shape=Input(2))
bind("SparseMatrixNNZ", sparse.count_per_matrix)

bind = TABLE.binder("indexing")
bind("SparseToDense", sparse.to_dense, shape=Input(2, "dense_shape"))
bind("SparseToDenseV2", creation.fill_new, x=Input(2))
bind("CSRSparseMatrixToDense", creation.fill_new, x=Input(4), shape=Input(0))
bind("SparseReorder", sparse.reorder)
bind("SparseReshape", sparse.reshape_entries, shape=Input(2))
bind("SparseSlice", sparse.some_entries)
bind("SparseSliceGrad", sparse.values_for, indices=Inputs(1, 2), pick=(0,))
bind("SparseConcat", sparse.concat_entries)
bind("SparseSplit", sparse.split_entries, indices=Input(1), values=Input(2), shape=Input(3), parts=Attr("num_split"))
bind("SparseFillEmptyRows", sparse.fill_empty_rows)
bind("SparseFillEmptyRowsGrad", sparse.values_for, values=Input(1), indices=Inputs(0, 1))
bind("Coalesce", sparse.coalesce)
bind("COO2CSR", sparse.recode_rows, extra=1)
bind("CSR2COO", sparse.recode_rows, extra=0)
bind("CSRGather", sparse.gather_rows, columns=Input(1), dense=Input(2))
bind("DenseToCSRSparseMatrix", sparse.compress_rows, indices=Input(1), values=Input(0))
bind("SparseTensorToCSRSparseMatrix", sparse.compress_rows, shape=Input(2))
bind("CSRSparseMatrixToSparseTensor", sparse.expand_rows, values=Input(4))
bind("SparseMatrixTranspose", sparse.combine_rows, transposed=True, same_count=True)
bind("DenseToDenseSetOperation DenseToSparseSetOperation", sparse.combine_sets)
bind("RaggedTensorToTensor", sparse.ragged_to_dense)
bind("RaggedTensorToSparse", sparse.ragged_entries)

bind = TABLE.binder("elementwise")
bind("SparseAdd", sparse.some_entries, others=Input(3))
bind("SparseSparseMaximum SparseSparseMinimum", sparse.some_entries, others=Input(3), pick=(0, 1))
bind("SparseAddGrad", sparse.values_for, indices=Inputs(1, 3), pick=(0, 1))
bind(
    "SparseDenseCwiseAdd SparseDenseCwiseMul SparseDenseCwiseDiv SparseSoftmax",
    gradients.alike,
    operands=Inputs(1),
    each=1,
    pick=(0,),
)
bind("CSRMul CSRDiv", gradients.alike, operands=Inputs(2), each=1, pick=(0,))
bind("SparseTensorDenseAdd", sparse.add_to_dense)
bind("SparseMatrixSoftmax", sparse.combine_rows, transposed=False, same_count=True)
bind("SparseMatrixAdd", sparse.combine_rows, transposed=False, same_count=False)

bind = TABLE.binder("matrix")
bind(
    "SparseTensorDenseMatmul SparseAddmm",
    sparse.multiply_dense,
    values=Input(1),
    shape=Input(2),
    dense=Input(3),
    indices=Input(0),
    transpose_sparse=Attr("adjoint_st"),
    transpose_dense=Attr("adjoint_dt"),
)
bind("Sspaddmm", sparse.add_product, values=Input(1))
bind("CSRMM CSRMV", sparse.multiply_dense, values=Input(2), shape=Input(3), dense=Input(4))
bind(
    "SparseMatrixMatMul",
    sparse.multiply_dense,
    values=Input(4),
    shape=Input(0),
    dense=Input(5),
    transpose_sparse=attributes("transpose_x1", "adjoint_x1").via(any),
    transpose_dense=attributes("transpose_x2", "adjoint_x2").via(any),
    transpose_result=Attr("transpose_output"),
)
bind(
    "SparseMatrixSparseMatMul",
    sparse.combine_rows,
    transposed=attributes("transpose_a", "adjoint_a").via(any),
    same_count=False,
)
