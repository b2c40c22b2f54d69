//! The table from builtin operators to their lowerings.
//!
//! A lowering of quantized operands repeats the integer arithmetic of TFLite's reference kernel.
//! docs/tflite.md lists those that do not.

mod activation;
mod arithmetic;
mod control;
mod convert;
mod convolution;
mod fixed_point;
mod indexed;
mod layout;
mod lstm;
mod matmul;
mod normalize;
mod prelude;
mod quantization;
mod recurrent;
mod reduce;
mod resize;
mod signal;
mod sizes;
mod slicing;
mod table;
mod unary;
mod window;

use tosa_dialect::OpKind as Tosa;

use crate::scope::Lowering;
use arithmetic::{lower_comparison, lower_extremum, lower_same_type};
use sizes::{combine_sizes, move_sizes};
use table::lower_function;

/// Returns the lowering of the operator that has this `name` in the schema.
pub fn find_lowering(name: &str) -> Option<Lowering> {
    Some(match name {
        "ABS" => unary::lower_abs,
        "ADD" => |op| combine_sizes(op, Tosa::AddShape, |op| arithmetic::lower_sum(op, Tosa::Add)),
        "ADD_N" => arithmetic::lower_add_n,
        "ARG_MAX" => |op| reduce::lower_arg_extremum(op, false),
        "ARG_MIN" => |op| reduce::lower_arg_extremum(op, true),
        "ASSIGN_VARIABLE" => control::lower_assign_variable,
        "AVERAGE_POOL_2D" => window::lower_average_pool,
        "BATCH_MATMUL" => matmul::lower_batch_matmul,
        "BATCH_TO_SPACE_ND" => layout::lower_batch_to_space,
        "BIDIRECTIONAL_SEQUENCE_LSTM" => lstm::lower_bidirectional_lstm,
        "BITWISE_XOR" => |op| lower_same_type(op, Tosa::BitwiseXor),
        "BROADCAST_ARGS" => sizes::lower_broadcast_args,
        "BROADCAST_TO" => |op| op.bind(op.get_node(0)?.broadcast(&op.get_sizes(1)?)),
        "BUCKETIZE" => indexed::lower_bucketize,
        "CALL_ONCE" => control::lower_call_once,
        "CAST" => |op| move_sizes(op, convert::lower_cast),
        "CEIL" => |op| lower_function(op, &|x| x.map(Tosa::Ceil)),
        "COMPLEX_ABS" => signal::lower_complex_abs,
        "CONCATENATION" => |op| move_sizes(op, layout::lower_concatenation),
        "CONV_2D" => convolution::lower_conv_2d,
        "CONV_3D" => convolution::lower_conv_3d,
        "COS" => |op| lower_function(op, &|x| x.map(Tosa::Cos)),
        "CUMSUM" => reduce::lower_cumsum,
        "CUSTOM" => control::lower_custom,
        "DENSIFY" => |op| op.bind(op.get_node(0)?),
        "DEPTHWISE_CONV_2D" => convolution::lower_depthwise_conv_2d,
        "DEPTH_TO_SPACE" => layout::lower_depth_to_space,
        "DEQUANTIZE" => convert::lower_dequantize,
        "DIV" => arithmetic::lower_div,
        "DYNAMIC_UPDATE_SLICE" => slicing::lower_dynamic_update_slice,
        "ELU" => |op| lower_function(op, &|x| x.less(0).select(x.map(Tosa::Exp) - 1, x)),
        "EMBEDDING_LOOKUP" => indexed::lower_embedding_lookup,
        "EQUAL" => |op| lower_comparison(op, |x, y| x.equal(y)),
        "EXP" => |op| lower_function(op, &|x| x.map(Tosa::Exp)),
        "EXPAND_DIMS" => |op| move_sizes(op, layout::lower_expand_dims),
        "FILL" => |op| op.bind(op.get_node(1)?.broadcast(&op.get_sizes(0)?)),
        "FLOOR" => |op| lower_function(op, &|x| x.map(Tosa::Floor)),
        "FLOOR_DIV" => |op| combine_sizes(op, Tosa::DivFloorShape, arithmetic::lower_floor_div),
        "FLOOR_MOD" => arithmetic::lower_floor_mod,
        "FULLY_CONNECTED" => matmul::lower_fully_connected,
        "GATHER" => |op| move_sizes(op, indexed::lower_gather),
        "GATHER_ND" => indexed::lower_gather_nd,
        "GELU" => activation::lower_gelu,
        "GREATER" => |op| lower_comparison(op, |x, y| x.greater(y)),
        "GREATER_EQUAL" => |op| lower_comparison(op, |x, y| x.greater_equal(y)),
        "HARD_SWISH" => activation::lower_hard_swish,
        "IF" => control::lower_if,
        "IMAG" => |op| op.bind(signal::split_complex(op)?[1]),
        "L2_NORMALIZATION" => normalize::lower_l2_normalization,
        "L2_POOL_2D" => window::lower_l2_pool,
        "LEAKY_RELU" => activation::lower_leaky_relu,
        "LESS" => |op| lower_comparison(op, |x, y| y.greater(x)),
        "LESS_EQUAL" => |op| lower_comparison(op, |x, y| y.greater_equal(x)),
        "LOCAL_RESPONSE_NORMALIZATION" => normalize::lower_local_response_normalization,
        "LOG" => unary::lower_log,
        "LOGICAL_AND" => |op| lower_same_type(op, Tosa::LogicalAnd),
        "LOGICAL_NOT" => |op| op.bind(op.get_node(0)?.map(Tosa::LogicalNot)),
        "LOGICAL_OR" => |op| lower_same_type(op, Tosa::LogicalOr),
        "LOGISTIC" => |op| activation::lower_sigmoidal(op, Tosa::Sigmoid),
        "LOG_SOFTMAX" => normalize::lower_log_softmax,
        "LSTM" => lstm::lower_lstm,
        "MAXIMUM" => |op| combine_sizes(op, Tosa::MaxShape, |op| lower_extremum(op, Tosa::Maximum)),
        "MAX_POOL_2D" => window::lower_max_pool,
        "MEAN" => |op| reduce::lower_sum(op, true),
        "MINIMUM" => |op| combine_sizes(op, Tosa::MinShape, |op| lower_extremum(op, Tosa::Minimum)),
        "MIRROR_PAD" => layout::lower_mirror_pad,
        "MUL" => |op| combine_sizes(op, Tosa::MulShape, arithmetic::lower_mul),
        "NEG" => |op| lower_function(op, &|x| x.negate()),
        "NOT_EQUAL" => |op| lower_comparison(op, |x, y| x.equal(y).map(Tosa::LogicalNot)),
        "ONE_HOT" => indexed::lower_one_hot,
        "PACK" => |op| move_sizes(op, layout::lower_pack),
        "PAD" | "PADV2" => layout::lower_pad,
        "POW" => arithmetic::lower_pow,
        "PRELU" => activation::lower_prelu,
        "QUANTIZE" => convert::lower_quantize,
        "RANGE" => sizes::lower_range,
        "RANK" => sizes::lower_rank,
        "READ_VARIABLE" => control::lower_read_variable,
        "REAL" => |op| op.bind(signal::split_complex(op)?[0]),
        "REDUCE_ALL" => |op| reduce::lower_reduction(op, Tosa::ReduceAll),
        "REDUCE_ANY" => |op| reduce::lower_reduction(op, Tosa::ReduceAny),
        "REDUCE_MAX" => |op| reduce::lower_reduction(op, Tosa::ReduceMax),
        "REDUCE_MIN" => |op| reduce::lower_reduction(op, Tosa::ReduceMin),
        "REDUCE_PROD" => |op| sizes::multiply_all_sizes(op, reduce::lower_product),
        "RELU" => |op| activation::lower_relu(op, 0.0, f64::INFINITY),
        "RELU6" => |op| activation::lower_relu(op, 0.0, 6.0),
        "RELU_0_TO_1" => |op| activation::lower_relu(op, 0.0, 1.0),
        "RELU_N1_TO_1" => |op| activation::lower_relu(op, -1.0, 1.0),
        "RESHAPE" => |op| move_sizes(op, layout::lower_reshape),
        "RESIZE_BILINEAR" => resize::lower_resize_bilinear,
        "RESIZE_NEAREST_NEIGHBOR" => resize::lower_resize_nearest,
        "REVERSE_V2" => layout::lower_reverse,
        "RFFT2D" => signal::lower_rfft2d,
        "RIGHT_SHIFT" => arithmetic::lower_right_shift,
        "RNN" => recurrent::lower_rnn,
        "ROUND" => |op| lower_function(op, &unary::round_to_even),
        "RSQRT" => unary::lower_rsqrt,
        "SELECT" => |op| indexed::lower_select(op, true),
        "SELECT_V2" => |op| indexed::lower_select(op, false),
        "SHAPE" => |op| sizes::bind_sizes(op, &op.get_node(0)?.get_sizes(), None),
        "SIGN" => |op| lower_function(op, &unary::compute_sign),
        "SIN" => |op| lower_function(op, &|x| x.map(Tosa::Sin)),
        "SLICE" => |op| move_sizes(op, slicing::lower_slice),
        "SOFTMAX" => normalize::lower_softmax,
        "SPACE_TO_BATCH_ND" => layout::lower_space_to_batch,
        "SPACE_TO_DEPTH" => layout::lower_space_to_depth,
        "SPLIT" => |op| move_sizes(op, slicing::lower_split),
        "SPLIT_V" => |op| move_sizes(op, slicing::lower_split_v),
        "SQRT" => unary::lower_sqrt,
        "SQUARE" => |op| lower_function(op, &|x| x * x),
        "SQUARED_DIFFERENCE" => arithmetic::lower_squared_difference,
        "SQUEEZE" => |op| move_sizes(op, layout::lower_squeeze),
        "STABLEHLO_COMPOSITE" => control::lower_composite,
        "STRIDED_SLICE" => |op| move_sizes(op, slicing::lower_strided_slice),
        "SUB" => |op| combine_sizes(op, Tosa::SubShape, |op| arithmetic::lower_sum(op, Tosa::Sub)),
        "SUM" => |op| reduce::lower_sum(op, false),
        "SVDF" => recurrent::lower_svdf,
        "TANH" => |op| activation::lower_sigmoidal(op, Tosa::Tanh),
        "TILE" => |op| op.bind(op.get_node(0)?.tile(&op.get_sizes(1)?)),
        "TOPK_V2" => reduce::lower_top_k,
        "TRANSPOSE" => layout::lower_transpose,
        "TRANSPOSE_CONV" => convolution::lower_transpose_conv,
        "UNIDIRECTIONAL_SEQUENCE_LSTM" => lstm::lower_sequence_lstm,
        "UNIDIRECTIONAL_SEQUENCE_RNN" => recurrent::lower_sequence_rnn,
        "UNPACK" => |op| move_sizes(op, slicing::lower_unpack),
        "VAR_HANDLE" => control::lower_var_handle,
        "WHILE" => control::lower_while,
        "ZEROS_LIKE" => layout::lower_zeros_like,
        _ => return None,
    })
}
