"""Convert a convolutional TFLite model to ONNX, for runtimes that read only that.

Images are NCHW inside the graph. A quantized model gets uint8 activations in the QDQ format, which ONNX
Runtime fuses into its integer kernels. So an int8 input or output is 128 larger than in the original.
"""

from pathlib import Path

import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema
from onnx import helper, numpy_helper

Operator = schema.BuiltinOperator
DTYPES = {
    schema.TensorType.FLOAT32: np.float32,
    schema.TensorType.INT32: np.int32,
    schema.TensorType.INT8: np.int8,
    schema.TensorType.UINT8: np.uint8,
}
TO_NCHW, TO_NHWC = [0, 3, 1, 2], [0, 2, 3, 1]


class Converter:
    def __init__(self, model: schema.ModelT) -> None:
        self.model, self.tensors = model, model.subgraphs[0].tensors
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.names: dict[int, str] = {}  # of the activations, by tensor index

    def add_node(self, op_type: str, *inputs: str, **attributes: object) -> str:
        self.nodes.append(helper.make_node(op_type, inputs, [f"value_{len(self.nodes)}"], None, None, None, None, **attributes))
        return self.nodes[-1].output[0]

    def add_constant(self, array: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def is_quantized(self, index: int) -> bool:
        return self.tensors[index].type != schema.TensorType.FLOAT32

    def add_conversion(self, op_type: str, name: str, index: int) -> str:
        """Quantize or dequantize the value `name`, if the activation `index` is quantized."""
        if not self.is_quantized(index):
            return name
        tensor = self.tensors[index]
        zero_point = tensor.quantization.zeroPoint[0] + (128 if tensor.type == schema.TensorType.INT8 else 0)
        scale = self.add_constant(np.array(tensor.quantization.scale[0], np.float32))
        return self.add_node(op_type, name, scale, self.add_constant(np.array(zero_point, np.uint8)))

    def requantize(self, name: str, index: int) -> str:
        return self.add_conversion("DequantizeLinear", self.add_conversion("QuantizeLinear", name, index), index)

    def read_weights(self, index: int, axes: list[int], keeps_integers: bool) -> str:
        """Return a constant as floats, transposed by `axes`, which put the output channels first."""
        tensor = self.tensors[index]
        values = np.frombuffer(self.model.buffers[tensor.buffer].data, DTYPES[tensor.type])
        values = values.reshape(tensor.shape).transpose(axes)
        if not self.is_quantized(index):
            return self.add_constant(values)
        scales = np.resize(tensor.quantization.scale, len(values)).astype(np.float32)
        if not keeps_integers:
            return self.add_constant((values.T * scales).T)
        zero_points = np.resize(tensor.quantization.zeroPoint, len(values)).astype(values.dtype)
        return self.add_node("DequantizeLinear", *map(self.add_constant, (values, scales, zero_points)), axis=0)

    def transpose_image(self, name: str, index: int, axes: list[int]) -> str:
        return self.add_node("Transpose", name, perm=axes) if len(self.tensors[index].shape) == 4 else name

    def reshape(self, index: int, shape: list[int]) -> str:
        nhwc = self.transpose_image(self.names[index], index, TO_NHWC)
        return self.add_node("Reshape", nhwc, self.add_constant(np.array(shape, np.int64)))

    def convert_operator(self, operator: schema.OperatorT) -> None:
        code = self.model.operatorCodes[operator.opcodeIndex]
        kind, options = max(code.builtinCode, code.deprecatedBuiltinCode), operator.builtinOptions
        (first, *others), (output,) = operator.inputs, operator.outputs
        if kind == Operator.RESHAPE:
            self.names[output] = self.transpose_image(self.reshape(first, list(self.tensors[output].shape)), output, TO_NCHW)
            return
        x = self.names[first]
        if kind == Operator.FULLY_CONNECTED and len(self.tensors[first].shape) != 2:
            x = self.reshape(first, [-1, self.tensors[others[0]].shape[1]])
        x = self.add_conversion("DequantizeLinear", x, first)

        def read_filter(axes: list[int]) -> list[str]:
            return [self.read_weights(index, order, self.is_quantized(first)) for index, order in zip(others, (axes, [0]))]

        def get_window(kernel_shape: list[int]) -> dict[str, object]:
            strides, sizes = np.array([options.strideH, options.strideW]), self.tensors[output].shape[1:3]
            padding = np.maximum((sizes - 1) * strides + kernel_shape - self.tensors[first].shape[1:3], 0)
            pads = np.concatenate([padding // 2, padding - padding // 2])
            return {"kernel_shape": kernel_shape, "strides": strides.tolist(), "pads": pads.tolist()}

        if kind in (Operator.CONV_2D, Operator.DEPTHWISE_CONV_2D):
            is_depthwise = kind == Operator.DEPTHWISE_CONV_2D
            group_count = int(self.tensors[first].shape[3]) if is_depthwise else 1
            window = get_window(self.tensors[others[0]].shape[1:3].tolist())
            y = self.add_node("Conv", x, *read_filter([3, 0, 1, 2] if is_depthwise else TO_NCHW), group=group_count, **window)
        elif kind == Operator.AVERAGE_POOL_2D and list(self.tensors[first].shape[1:3]) == [options.filterHeight, options.filterWidth]:
            y = self.add_node("GlobalAveragePool", x)
        elif kind == Operator.MEAN and np.prod(self.tensors[output].shape) == self.tensors[first].shape[3]:
            y = self.add_node("GlobalAveragePool", x)
            y = y if options.keepDims else self.add_node("Flatten", self.requantize(y, output))
        elif kind == Operator.FULLY_CONNECTED:
            y = self.add_node("Gemm", x, *read_filter([0, 1]), transB=1)
        elif kind == Operator.ADD:
            y = self.add_node("Add", x, self.add_conversion("DequantizeLinear", self.names[others[0]], others[0]))
        elif kind == Operator.SOFTMAX:
            y = self.add_node("Softmax", x)
        elif kind == Operator.QUANTIZE:
            y = x
        else:
            raise NotImplementedError(f"TFLite operator {kind}")
        activation = getattr(options, "fusedActivationFunction", schema.ActivationFunctionType.NONE)
        if activation == schema.ActivationFunctionType.RELU:
            y = self.add_node("Relu", y)
        elif activation == schema.ActivationFunctionType.RELU6:
            y = self.add_node("Clip", y, *(self.add_constant(np.array(bound, np.float32)) for bound in (0, 6)))
        self.names[output] = self.add_conversion("QuantizeLinear", y, output)

    def describe_tensor(self, name: str, index: int) -> onnx.ValueInfoProto:
        element = onnx.TensorProto.UINT8 if self.is_quantized(index) else onnx.TensorProto.FLOAT
        return helper.make_tensor_value_info(name, element, self.tensors[index].shape.tolist())


def convert_tflite(path: Path) -> onnx.ModelProto:
    """Convert a model with one input and one output."""
    converter = Converter(schema.ModelT.InitFromPackedBuf(path.read_bytes()))
    subgraph = converter.model.subgraphs[0]
    (first,), (last,) = subgraph.inputs, subgraph.outputs
    converter.names[first] = converter.transpose_image("input", first, TO_NCHW)
    for operator in subgraph.operators:
        converter.convert_operator(operator)
    output = converter.describe_tensor(converter.transpose_image(converter.names[last], last, TO_NHWC), last)
    graph = helper.make_graph(converter.nodes, "main", [converter.describe_tensor("input", first)], [output], converter.constants)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 19)])
