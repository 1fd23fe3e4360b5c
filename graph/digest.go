package graph

import (
	"crypto/sha256"
	"fmt"
	"strings"

	G "gorgonia.org/gorgonia"
)

// Digests returns a hash of the network and one of the loss, which run ids take in for a user's own.
//
// They cover all that [Lower] reads of the Gorgonia graph: each node's operation, shape, operands and constant, and
// the shapes and starts of the weights. They cover nothing of how myriad lowers it, so that can change freely.
func (d Definition) Digests() (network, loss string, err error) {
	g, err := d.buildForLowering()
	if err != nil {
		return "", "", err
	}
	var weights strings.Builder
	for _, matrix := range g.Parameters {
		fmt.Fprintln(&weights, []int(matrix.Shape()))
	}
	for _, start := range g.starts {
		fmt.Fprintln(&weights, start.Offset, start.Count, start.Centre, start.Spread)
	}
	network = digest(weights.String() + g.digest(g.Net, map[*G.Node]string{}))
	return network, g.digest(g.Loss, map[*G.Node]string{g.Net: "logits", g.Output: "outputs"}), nil
}

// digest hashes a node and all that it depends on, down to the nodes that are known.
func (g *Graph) digest(n *G.Node, known map[*G.Node]string) string {
	if n.Op() == nil {
		return digest(n.Name())
	}
	if known[n] == "" {
		text := fmt.Sprintln(n.Op().String(), []int(n.Shape()))
		if isConstant(n) { // its operation's text may round or abbreviate it
			text = fmt.Sprintln(n.Value().Data(), []int(n.Shape()))
		}
		for _, operand := range g.operands(n) {
			text += g.digest(operand, known) + "\n"
		}
		known[n] = digest(text)
	}
	return known[n]
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }
