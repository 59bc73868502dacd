package plots

import (
	"fmt"
	"image"
	"math"
	"strings"

	xdraw "golang.org/x/image/draw"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Picture is an image with a caption of up to three lines, of about 80 letters each.
type Picture struct {
	Image   image.Image
	Caption string
}

const (
	maxPictures            = 400
	pictureWidth vg.Length = 66
	pictureGap   vg.Length = 9
	captionLines           = 3
)

// Sheet shows up to 400 images in a grid, row by row, each above its caption.
// Small images keep their pixels sharp.
func Sheet(title string, pictures []Picture) (*plot.Plot, error) {
	return sheet(title, pictures, pictureWidth, 8)
}

// LargeSheet is [Sheet] with images twice as wide, for those with objects drawn on them.
func LargeSheet(title string, pictures []Picture) (*plot.Plot, error) {
	return sheet(title, pictures, 2*pictureWidth, 4)
}

// sheet has room in a row for at least so many images of the given width.
func sheet(title string, pictures []Picture, width vg.Length, columns int) (*plot.Plot, error) {
	if len(pictures) == 0 || len(pictures) > maxPictures {
		return nil, fmt.Errorf("a sheet holds 1 to %d images, but got %d", maxPictures, len(pictures))
	}
	// A caption with lines of its own gets the room that they need, within reason.
	const widestCaption = 5 * pictureWidth
	room := width
	for _, picture := range pictures {
		if caption := printable(picture.Caption); strings.Contains(caption, "\n") {
			for line := range strings.SplitSeq(caption, "\n") {
				room = max(room, min(textWidth(line, noteFont), widestCaption))
			}
		}
	}
	columns = max(3, int(vg.Length(columns)*width/room))
	tiles := make([]Picture, len(pictures))
	lines, height := 0, vg.Length(0)
	for i, picture := range pictures {
		if picture.Image == nil || picture.Image.Bounds().Empty() {
			return nil, fmt.Errorf("image %d of the sheet is empty", i+1)
		}
		tiles[i] = Picture{thumbnail(picture.Image, width), wrap(picture.Caption, noteFont, room, captionLines)}
		lines = max(lines, len(letters.Lines(tiles[i].Caption)))
		height = max(height, tiles[i].size(width).Y)
	}
	columns = evenColumns(len(tiles), max(columns, int(math.Sqrt(1.5*float64(len(tiles))*float64(width/room)))))
	rows := (len(tiles) + columns - 1) / columns
	cell := vg.Point{X: room + pictureGap, Y: height + pictureGap + vg.Length(lines)*lineSpacing*noteFont + 2}
	grid := vg.Point{X: vg.Length(columns) * cell.X, Y: vg.Length(rows) * cell.Y}
	size := vg.Point{X: max(grid.X, panelSize.X), Y: grid.Y}
	if title != "" {
		size.Y += 2 * titleFont
	}
	return newBoard(title, size, nil, func(c draw.Canvas, _ *plot.Plot) {
		zoom := min(c.Size().X/grid.X, c.Size().Y/grid.Y)
		if zoom <= 0 {
			return
		}
		topLeft := vg.Point{X: c.Center().X - zoom*grid.X/2, Y: c.Max.Y}
		for i, tile := range tiles {
			offset := vg.Point{X: (vg.Length(i%columns) + 0.5) * cell.X, Y: -vg.Length(i/columns)*cell.Y - height/2}
			tile.draw(c, topLeft.Add(offset.Scale(zoom)), vg.Point{X: width, Y: height}, zoom)
		}
	}), nil
}

// size returns that of the image when its longer side has the given length.
func (p Picture) size(longest vg.Length) vg.Point {
	pixels := p.Image.Bounds().Size()
	return vg.Point{X: vg.Length(pixels.X), Y: vg.Length(pixels.Y)}.Scale(longest / vg.Length(max(pixels.X, pixels.Y)))
}

func (p Picture) draw(c draw.Canvas, centre, room vg.Point, zoom vg.Length) {
	half := p.size(room.X).Scale(zoom / 2)
	c.Push()
	c.Translate(centre.Sub(half))
	if isPDF(c) {
		// Gonum's PDF canvas draws images upside down.
		c.Translate(vg.Point{Y: 2 * half.Y})
		c.Scale(1, -1)
	}
	c.DrawImage(vg.Rectangle{Max: half.Scale(2)}, p.Image)
	c.Pop()
	lines := vg.Length(len(letters.Lines(p.Caption)))
	centre.Y -= zoom * (room.Y/2 + 2 + lines*lineSpacing*noteFont/2)
	writeLines(c, textStyle(zoom*noteFont, draw.XCenter, draw.YCenter), centre, p.Caption)
}

// thumbnail returns a copy of about the size at which it is printed. It enlarges
// by repeating pixels, as viewers would otherwise blur them.
func thumbnail(source image.Image, width vg.Length) image.Image {
	side := int(280 * width / pictureWidth)
	from := source.Bounds().Size()
	longest := max(from.X, from.Y)
	var scaler xdraw.Scaler = xdraw.NearestNeighbor
	to := from.Mul(side / longest)
	if longest > side {
		scaler, to = xdraw.BiLinear, image.Pt(max(1, from.X*side/longest), max(1, from.Y*side/longest))
	}
	small := image.NewRGBA(image.Rectangle{Max: to})
	xdraw.Draw(small, small.Rect, image.White, image.Point{}, xdraw.Src)
	scaler.Scale(small, small.Rect, source, source.Bounds(), xdraw.Over, nil)
	return small
}
