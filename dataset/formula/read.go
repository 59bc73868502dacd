package formula

import (
	"errors"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/expression"
)

// A model is a formula whose names are those of a table's columns, as it spells them.
type model struct {
	table               *dataset.Table
	left, right, trials *expression.Node
	bare                []string // the columns that are variables by themselves, or are compared with a text
}

func operator(text string, args ...*expression.Node) *expression.Node {
	return &expression.Node{Kind: expression.Operator, Text: text, Args: args}
}

func call(function string, arg *expression.Node) *expression.Node {
	return &expression.Node{Kind: expression.Call, Text: function, Args: []*expression.Node{arg}}
}

func name(column string) *expression.Node {
	return &expression.Node{Kind: expression.Name, Text: column}
}

// sum adds up columns. With none, it is the intercept.
func sum(columns []string) *expression.Node {
	if len(columns) == 0 {
		return &expression.Node{Kind: expression.Number, Value: 1}
	}
	total := name(columns[0])
	for _, column := range columns[1:] {
		total = operator("+", total, name(column))
	}
	return total
}

func read(t *dataset.Table, text string, s Settings) (m *model, err error) {
	m = &model{table: t}
	offset, err := m.optional(s.Offset)
	if err != nil {
		return nil, err
	}
	if m.trials, err = m.optional(s.Trials); err != nil {
		return nil, err
	}
	s.Exclude = slices.Concat(s.Exclude, m.columns(offset), m.columns(m.trials))
	switch {
	case text == "":
		err = m.fromSelection(s.Selection)
	case s.Target != "" || len(s.Columns) > 0:
		err = errors.New("the formula names the target and the columns; do not give them beside it")
	default:
		err = m.fromText(text, s.Selection)
	}
	if err == nil && offset != nil {
		m.right = operator("+", m.right, call("offset", offset))
	}
	return m, err
}

// optional reads a column's name or an expression. It returns nil for an empty text.
func (m *model) optional(text string) (*expression.Node, error) {
	if text == "" {
		return nil, nil
	}
	node, err := name(text), error(nil)
	if !m.table.Has(text) {
		if node, err = expression.Parse(text); err != nil {
			return nil, err
		}
	}
	return node, m.resolve(node)
}

func (m *model) fromSelection(s dataset.Selection) error {
	named := slices.Concat(s.Columns, s.Categories)
	s.Exclude = slices.DeleteFunc(s.Exclude, func(column string) bool { return slices.Contains(named, column) })
	design, err := m.table.Design(s)
	if err != nil {
		return err
	}
	var columns []string
	for _, feature := range design.Features {
		columns = append(columns, feature.Name)
	}
	m.left, m.right = name(design.Target), sum(columns)
	return nil
}

func (m *model) fromText(text string, s dataset.Selection) (err error) {
	if m.left, m.right, err = sides(text); err != nil {
		return err
	}
	if err := errors.Join(m.resolve(m.left), m.resolve(m.right)); err != nil {
		return err
	}
	taken := m.columns(m.left)
	for _, column := range append(s.Exclude, s.Weight) {
		if column == "" {
			continue
		}
		own, err := m.table.Lookup(column)
		if err != nil {
			return err
		}
		taken = append(taken, own)
	}
	var dots []*expression.Node
	m.right.Walk(func(n *expression.Node) {
		if n.Is("offset") {
			taken = append(taken, m.columns(n)...)
		} else if isDot(n) {
			dots = append(dots, n)
		}
	})
	others := m.table.Names()
	if m.table.HasRowNames() {
		others = others[1:]
	}
	others = slices.DeleteFunc(others, func(column string) bool { return slices.Contains(taken, column) })
	if len(dots)*len(others) > 2*maxColumns {
		return errTooMany
	}
	for _, dot := range dots {
		if *dot = *operator("(", sum(others)); dot == m.right {
			m.right = dot.Args[0]
		}
	}
	return nil
}

func isDot(n *expression.Node) bool { return n.Kind == expression.Name && n.Text == "." }

// resolve gives the names in an expression their columns' own spelling.
func (m *model) resolve(root *expression.Node) (err error) {
	root.Walk(func(n *expression.Node) {
		if n.Is("relevel") && len(n.Args) == 2 && n.Args[1].Kind == expression.Name { // a level without its quotes
			n.Args[1].Kind = expression.String
		}
		if n.Kind == expression.Name && (n.Text == "TRUE" || n.Text == "FALSE") && n.Key != "raw" && !slices.Contains(m.table.Names(), n.Text) {
			n.Kind = expression.String // a level, as R writes its logical columns
		}
		constant := n.Key == "raw" || n.Text == "pi" && !slices.Contains(m.table.Names(), "pi")
		if n.Kind == expression.Name && !isDot(n) && !constant && err == nil {
			n.Text, err = m.table.Lookup(n.Text)
		}
	})
	return err
}

// columns lists the columns in an expression, which may be nil.
func (m *model) columns(root *expression.Node) (columns []string) {
	if root == nil {
		return nil
	}
	names := m.table.Names()
	root.Walk(func(n *expression.Node) {
		if n.Kind == expression.Name && n.Key != "raw" && slices.Contains(names, n.Text) && !slices.Contains(columns, n.Text) {
			columns = append(columns, n.Text)
		}
	})
	return columns
}

// rightColumns lists the columns that the terms and offsets read, and those of them
// that the formula calls categories.
func (m *model) rightColumns() (used, categories []string, err error) {
	e, products, err := expand(m.right)
	if err != nil {
		return nil, nil, err
	}
	parts := operator("+", e.offsets...)
	for _, j := range joined(products...) {
		v := e.variables[j]
		parts.Args = append(parts.Args, v)
		if column := categoryOf(v); column != "" {
			categories = append(categories, column)
		} else if v.Kind == expression.Name {
			m.bare = append(m.bare, v.Text)
		}
	}
	parts.Walk(func(n *expression.Node) {
		if column, level := comparison(n); column != nil && level.Kind == expression.String {
			m.bare = append(m.bare, column.Text)
		}
	})
	return m.columns(parts), categories, nil
}

// mayBeCategory reports whether the formula has a use for a column of text.
func (m *model) mayBeCategory(column string) bool { return slices.Contains(m.bare, column) }
