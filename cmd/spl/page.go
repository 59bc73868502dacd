package main

import (
	"gonum.org/v1/plot/vg"

	"github.com/go-spl/spl/plots"
)

// pageFlags set the size and the text of figures.
type pageFlags struct {
	Width    *float64 `placeholder:"INCHES" help:"The figure's width, such as 3.25 for a column (default: about 6)."`
	Height   *float64 `placeholder:"INCHES" help:"Its height (default: follows the width)."`
	FontSize *float64 `placeholder:"POINTS" help:"The size of the axes' labels; other text follows (default: 9.5, or down to 8 if narrow)."`
	Title    *string  `placeholder:"TEXT" help:"The title; '' for none."`
}

func (f pageFlags) page() (page plots.Page, err error) {
	page = plots.Page{
		Width: vg.Length(positiveFlag("width", f.Width, &err)) * vg.Inch, Height: vg.Length(positiveFlag("height", f.Height, &err)) * vg.Inch,
		FontSize: vg.Length(positiveFlag("font-size", f.FontSize, &err)), Title: f.Title,
	}
	if err == nil {
		err = page.Validate()
	}
	return page, err
}
