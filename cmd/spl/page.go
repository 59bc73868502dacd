package main

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/go-spl/spl/plots"
)

// pageFlags set the size and the text of figures.
type pageFlags struct {
	Width    *float64 `placeholder:"INCHES" help:"The figure's width, such as 3.25 for a column (default: about 6)."`
	Height   *float64 `placeholder:"INCHES" help:"Its height (default: follows the width)."`
	FontSize *float64 `placeholder:"POINTS" help:"The size of the axes' labels; other text follows (default: 9.5, or down to 8 if narrow)."`
	Title    *string  `placeholder:"TEXT" help:"The title; an empty one removes it."`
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

// figureFlags are those of a command that saves its figures in a folder.
type figureFlags struct {
	Figures string    `default:"png" placeholder:"FORMAT" help:"png (default), svg or pdf."`
	Page    pageFlags `embed:""`
}

// A figureStyle is how figures are saved.
type figureStyle struct {
	page   plots.Page
	format string
}

func (f figureFlags) style() (style figureStyle, err error) {
	if style.format = strings.ToLower(f.Figures); !slices.Contains([]string{"png", "svg", "pdf"}, style.format) {
		return style, fmt.Errorf("--figures is %q; choose png, svg or pdf", f.Figures)
	}
	style.page, err = f.Page.page()
	return style, err
}
