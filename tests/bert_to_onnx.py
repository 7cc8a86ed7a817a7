"""Writes a BERT cross-encoder's safetensors weights as an ONNX model, for where only those can be downloaded.

Usage: bert_to_onnx.py MODEL_FOLDER, which holds model.safetensors and config.json. It adds model.onnx.
"""

import itertools
import json
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

INPUTS = ("input_ids", "attention_mask", "token_type_ids")


class Graph:
    def __init__(self, weights, config):
        self.weights, self.config = weights, config
        self.nodes, self.constants = [], []
        self.names = (f"value{number}" for number in itertools.count())

    def node(self, operator, *inputs, **attributes):
        named = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        self.nodes.append(helper.make_node(operator, named, [output := next(self.names)], **attributes))
        return output

    def constant(self, value):
        self.constants.append(numpy_helper.from_array(np.asarray(value), name := next(self.names)))
        return name

    def dense(self, values, name):
        product = self.node("MatMul", values, self.weights[f"{name}.weight"].T)
        return self.node("Add", product, self.weights[f"{name}.bias"])

    def norm(self, values, residual, name):
        scale, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total = self.node("Add", values, residual)
        return self.node("LayerNormalization", total, scale, bias, epsilon=self.config["layer_norm_eps"])

    def embeddings(self):
        def rows(table, numbers):
            return self.node("Gather", self.weights[f"bert.embeddings.{table}_embeddings.weight"], numbers)

        positions = self.node("Range", 0, self.node("Gather", self.node("Shape", "input_ids"), 1), 1)
        tokens = self.node("Add", rows("word", "input_ids"), rows("token_type", "token_type_ids"))
        return self.norm(tokens, rows("position", positions), "bert.embeddings")

    def layer(self, values, padding, name):
        heads, size = self.config["num_attention_heads"], self.config["hidden_size"]

        def by_head(part, order):
            split = self.node("Reshape", self.dense(values, f"{name}.attention.self.{part}"), [0, 0, heads, -1])
            return self.node("Transpose", split, perm=order)

        query = self.node("Mul", by_head("query", [0, 2, 1, 3]), np.float32((size / heads) ** -0.5))
        scores = self.node("Add", self.node("MatMul", query, by_head("key", [0, 2, 3, 1])), padding)
        mixed = self.node("MatMul", self.node("Softmax", scores), by_head("value", [0, 2, 1, 3]))
        joined = self.node("Reshape", self.node("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, size])
        values = self.norm(self.dense(joined, f"{name}.attention.output.dense"), values, f"{name}.attention.output")
        inner = self.node("Gelu", self.dense(values, f"{name}.intermediate.dense"))
        return self.norm(self.dense(inner, f"{name}.output.dense"), values, f"{name}.output")

    def model(self):
        mask = self.node("Unsqueeze", self.node("Cast", "attention_mask", to=TensorProto.FLOAT), [1, 2])
        padding = self.node("Mul", self.node("Sub", mask, np.float32(1)), np.float32(1e4))
        values = self.embeddings()
        for number in range(self.config["num_hidden_layers"]):
            values = self.layer(values, padding, f"bert.encoder.layer.{number}")
        pooled = self.node("Tanh", self.dense(self.node("Gather", values, 0, axis=1), "bert.pooler.dense"))
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"]) for name in INPUTS]
        output = helper.make_tensor_value_info(self.dense(pooled, "classifier"), TensorProto.FLOAT, ["batch", 1])
        graph = helper.make_graph(self.nodes, "cross-encoder", inputs, [output], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)


def convert(folder):
    graph = Graph(load_file(folder / "model.safetensors"), json.loads((folder / "config.json").read_text()))
    onnx.save(graph.model(), folder / "model.onnx.part", format="protobuf")
    (folder / "model.onnx.part").rename(folder / "model.onnx")


if __name__ == "__main__":
    convert(Path(sys.argv[1]))
