from shapelens.formats.mindir.operators import TABLE
from shapelens.formats.mindir.operators.layer_arguments import dtype_argument
from shapelens.rules import creation, elementwise
from shapelens.rules.nn import collectives
from shapelens.rules.sources import Attr, Input

bind = TABLE.binder("communication")

bind("AllReduce InnerCommAllReduce", elementwise.unary)
bind("Reduce", collectives.reduce_to_one)
bind("Send", elementwise.same)
bind("InnerCommIsend DistCommIsend", collectives.send)
bind("AllGather CollectiveGather InnerCommAllGather", collectives.gather, devices=Input(1, "rank_size"))
bind("ReduceScatter CollectiveScatter InnerCommReduceScatter", collectives.scatter, devices=Input(1, "rank_size"))
bind("Broadcast", collectives.broadcast_all)
bind(
    "AlltoAll",
    collectives.exchange,
    devices=Attr("split_count"),
    split_axis=Attr("split_dim"),
    join_axis=Attr("concat_dim"),
)
bind("AlltoAllV", collectives.receive_parts, counts=Input(2, "recv_numel_list"), block=Attr("block_size"))
bind(
    "AlltoAllVC",
    collectives.receive_from_matrix,
    devices=Attr("rank_size"),
    device=Attr("rank_id"),
    block=Attr("block_size"),
    transposed=Attr("transpose"),
)
bind(
    "BatchISendIRecv",
    collectives.send_and_receive,
    kinds=Attr("op_types"),
    shapes=Attr("receive_shapes", default=()),
    dtypes=Attr("receive_dtypes", default=()),
)
bind("Barrier", creation.shaped, shape=Attr(default=(1,)))
bind("AllGatherV", collectives.receive_parts)
bind("ReduceScatterV", collectives.receive_parts, device=Attr("rank_id"))
bind("Receive", creation.shaped, shape=Attr("shape"), dtype=dtype_argument(Attr("dtype")))
bind("InnerCommIrecv", creation.shaped, shape=Input(2), dtype=dtype_argument(Input(4)))
bind(
    "NeighborExchange", collectives.receive_several, shapes=Attr("recv_shapes"), dtype=dtype_argument(Attr("recv_type"))
)
bind("NeighborExchangeV2", collectives.exchange_borders, senders=Attr("recv_rank_ids"), widths=Attr("recv_lens"))
bind("AllGatherMatmul", collectives.gather_and_multiply, devices=Input(3), gives_gathered=Input(6), transposed=Input(9))
bind("MatmulReduceScatter", collectives.multiply_and_scatter, devices=Input(3), transposed=Input(8))
# These write into their first input.
bind(
    """DistCommAllGatherIntoTensor DistCommAllGatherIntoTensorUneven DistCommAllReduce DistCommAllToAllVC
    DistCommAllToAllVSingle DistCommGatherIntoTensor DistCommIrecv DistCommReduce DistCommReduceScatterTensor
    DistCommReduceScatterTensorUneven DistCommScatter""",
    elementwise.same,
)
