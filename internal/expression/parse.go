// Package expression reads and evaluates arithmetic in R's notation, for formulas,
// curves and penalties.
package expression

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The limits on an expression's bytes and on its nesting.
const maxLength, maxDepth = 1 << 18, 100

// A Kind is that of a [Node].
type Kind int

// The kinds.
const (
	Number   Kind = iota
	Name          // a column, a parameter or a constant
	String        // in quotes
	Call          // of the function Text
	Operator      // Text with one operand or two, or "(" with one
)

// A Node is an expression.
type Node struct {
	Kind  Kind
	Text  string
	Value float64 // a number's
	Args  []*Node
	Key   string // the argument's name in a call, as in ref = "a"
}

// binding is how tightly each operator holds its operands, in R's order.
var binding = map[string]int{
	"~": 1, "|": 2, "&": 3, "<": 4, "<=": 4, ">": 4, ">=": 4, "==": 4, "!=": 4, "+": 5, "-": 5, "*": 6, "/": 6, ":": 7, "^": 9,
}

const signBinding = 8

const (
	numberPattern = `(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?`
	namePattern   = `[\pL._][\pL\pM\pN._]*`
)

var (
	tokenPattern = regexp.MustCompile(`(?s)` + numberPattern + `|` + namePattern + "|`(?:[^`\\\\]|\\\\.)+`" + `|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[<>=!]=|\*\*|[^\s\pZ]`)
	isNumber     = regexp.MustCompile(`^` + numberPattern).MatchString
	isName       = regexp.MustCompile(`^` + namePattern + `$`).MatchString
	escaped      = regexp.MustCompile(`(?s)\\(.)`)
	// Signs that come with a formula pasted from a paper.
	spellings = map[string]string{"**": "^", "−": "-", "×": "*", "·": "*"}
)

// Parse reads an expression of up to 256 kB, nested up to 100 deep. A name with
// spaces or signs goes in `backticks`.
func Parse(text string) (*Node, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("the expression has %d bytes; the limit is %d", len(text), maxLength)
	}
	p := &parser{tokens: tokenPattern.FindAllString(text, -1)}
	node, err := p.expression(0, 0)
	if err == nil && len(p.tokens) > 0 {
		err = p.unexpected("an operator")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %.200q: %w", text, err)
	}
	return node, nil
}

type parser struct{ tokens []string }

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	if plain, ok := spellings[p.tokens[0]]; ok {
		return plain
	}
	return p.tokens[0]
}

func (p *parser) take(token string) bool {
	if p.peek() != token {
		return false
	}
	p.tokens = p.tokens[1:]
	return true
}

func (p *parser) unexpected(wanted string) error {
	if len(p.tokens) == 0 {
		return fmt.Errorf("it ends where %s should follow", wanted)
	}
	return fmt.Errorf("%.40q stands where %s should; a name with spaces or signs goes in `backticks`", p.tokens[0], wanted)
}

// expression reads operands while their operators bind tighter than the given one.
func (p *parser) expression(outer, depth int) (*Node, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	left, err := p.operand(depth)
	for err == nil && binding[p.peek()] > outer {
		operator := p.peek()
		p.take(operator)
		inner := binding[operator]
		if operator == "^" { // which groups to the right
			inner--
		}
		var right *Node
		right, err = p.expression(inner, depth+1)
		left = &Node{Kind: Operator, Text: operator, Args: []*Node{left, right}}
	}
	return left, err
}

func (p *parser) operand(depth int) (*Node, error) {
	switch token := p.peek(); {
	case p.take("-") || p.take("+"):
		inner, err := p.expression(signBinding, depth+1)
		return &Node{Kind: Operator, Text: token, Args: []*Node{inner}}, err
	case p.take("("):
		inner, err := p.expression(0, depth+1)
		if err == nil && !p.take(")") {
			err = p.unexpected(`")"`)
		}
		return &Node{Kind: Operator, Text: "(", Args: []*Node{inner}}, err
	case isNumber(token) && p.take(token):
		value, err := strconv.ParseFloat(token, 64)
		return &Node{Kind: Number, Value: value}, err
	case len(token) > 1 && strings.ContainsAny(token[:1], "`\"'") && p.take(token):
		node := &Node{Kind: String, Text: escaped.ReplaceAllString(token[1:len(token)-1], "$1")}
		if token[0] == '`' {
			node.Kind = Name
		}
		return node, nil
	case isName(token) && p.take(token):
		if p.take("(") {
			return p.call(token, depth)
		}
		return &Node{Kind: Name, Text: token}, nil
	}
	return nil, p.unexpected("a name or a number")
}

func (p *parser) call(function string, depth int) (*Node, error) {
	node := &Node{Kind: Call, Text: function}
	for {
		var key string
		if len(p.tokens) > 1 && p.tokens[1] == "=" && isName(p.tokens[0]) && !isNumber(p.tokens[0]) {
			key, p.tokens = p.tokens[0], p.tokens[2:]
		}
		arg, err := p.expression(0, depth+1)
		if err != nil {
			return nil, err
		}
		arg.Key, node.Args = key, append(node.Args, arg)
		if p.take(")") {
			return node, nil
		}
		if !p.take(",") {
			return nil, p.unexpected(`"," or ")"`)
		}
	}
}

// Is reports whether n is the given operator or a call of the given function.
func (n *Node) Is(text string) bool { return (n.Kind == Operator || n.Kind == Call) && n.Text == text }

// Walk visits n and then all that it holds.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, arg := range n.Args {
		arg.Walk(visit)
	}
}

// Names lists the names in n, each once, in order.
func (n *Node) Names() (names []string) {
	seen := map[string]bool{}
	n.Walk(func(part *Node) {
		if part.Kind == Name && !seen[part.Text] {
			names, seen[part.Text] = append(names, part.Text), true
		}
	})
	return names
}

// String spells n as R does, which Parse reads back.
func (n *Node) String() string {
	var text strings.Builder
	n.spell(&text)
	return text.String()
}

// Label is String, but for a bare name, which needs no backticks.
func (n *Node) Label() string {
	if n.Kind == Name {
		return n.Text
	}
	return n.String()
}

func (n *Node) spell(w *strings.Builder) {
	quote := func(mark string) {
		w.WriteString(mark + strings.NewReplacer(`\`, `\\`, mark, `\`+mark).Replace(n.Text) + mark)
	}
	switch {
	case n.Kind == Number:
		w.WriteString(strconv.FormatFloat(n.Value, 'g', -1, 64))
	case n.Kind == String:
		quote(`"`)
	case n.Kind == Name && (!isName(n.Text) || isNumber(n.Text)):
		quote("`")
	case n.Kind == Name:
		w.WriteString(n.Text)
	case n.Kind == Call || n.Text == "(":
		w.WriteString(strings.TrimSuffix(n.Text, "(") + "(")
		for i, arg := range n.Args {
			if i > 0 {
				w.WriteString(", ")
			}
			if arg.Key != "" {
				w.WriteString(arg.Key + " = ")
			}
			arg.spell(w)
		}
		w.WriteString(")")
	case len(n.Args) == 1:
		w.WriteString(n.Text)
		n.Args[0].spell(w)
	default:
		n.Args[0].spell(w)
		if slices.Contains([]string{"^", "/", ":"}, n.Text) {
			w.WriteString(n.Text)
		} else {
			w.WriteString(" " + n.Text + " ")
		}
		n.Args[1].spell(w)
	}
}
