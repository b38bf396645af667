package transformer

import (
	"math"

	"github.com/clip2le/clip2le/internal/onnxgraph"
)

// activations holds the values of hidden_act. Each is written in the order that ONNX Runtime fuses into one operator.
var activations = map[string]func(*onnxgraph.Graph, onnxgraph.Value) onnxgraph.Value{
	"gelu":              gelu,
	"gelu_new":          tanhGELU,
	"gelu_pytorch_tanh": tanhGELU,
	"relu":              func(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value { return g.Op("Relu", x) },
}

// gelu is x (1 + erf(x / √2)) / 2.
func gelu(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	return gate(g, x, g.Op("Erf", g.Op("Div", x, g.Scalar(math.Sqrt2))))
}

// tanhGELU is Hendrycks and Gimpel's approximation, with tanh(√(2/π) (x + 0.044715 x³)) in place of the erf.
func tanhGELU(g *onnxgraph.Graph, x onnxgraph.Value) onnxgraph.Value {
	cubic := g.Op("Add", x, g.Op("Mul", g.Op("Pow", x, g.Scalar(3)), g.Scalar(0.044715)))
	return gate(g, x, g.Op("Tanh", g.Op("Mul", cubic, g.Scalar(float32(math.Sqrt(2/math.Pi))))))
}

// gate is x (1 + s) / 2.
func gate(g *onnxgraph.Graph, x, s onnxgraph.Value) onnxgraph.Value {
	return g.Op("Mul", g.Op("Mul", x, g.Op("Add", s, g.Scalar(1))), g.Scalar(0.5))
}
