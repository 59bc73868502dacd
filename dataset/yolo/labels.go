package yolo

import (
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/cells"
	"github.com/go-spl/spl/dataset/internal/reading"
)

// maxFileBytes is room for a list of two million images.
const maxFileBytes = 256 << 20

// readText returns a file's text, with every line ended by a line feed.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read from
	text, err := io.ReadAll(reading.Text(io.LimitReader(file, maxFileBytes)))
	if info, _ := file.Stat(); info != nil && info.Size() > maxFileBytes {
		return "", fmt.Errorf("%s is over the limit of %d MiB", path, maxFileBytes>>20)
	}
	return lineEnds.Replace(string(text)), err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// parseLabels adds the objects in the text of a file. Like Ultralytics, it drops repeated lines.
func (c *config) parseLabels(image *labelledImage, file, text string) error {
	seen, number := map[string]bool{}, 0
	for line := range strings.Lines(text) {
		number++
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		object, err := c.parseObject(fields, image.Width, image.Height)
		if err != nil {
			return fmt.Errorf("%s, line %d: %w", file, number, err)
		}
		switch key := strings.Join(fields, " "); {
		case reading.Unusable(object.Box, &image.Example):
			image.degenerate = append(image.degenerate, fmt.Sprintf("line %d of %s", number, file))
		case seen[key]:
			image.repeated = append(image.repeated, fmt.Sprintf("line %d of %s", number, file))
		default:
			image.Objects, seen[key] = append(image.Objects, object), true
		}
	}
	return nil
}

func (c *config) parseObject(fields []string, width, height int) (o dataset.Object, err error) {
	class, err := strconv.ParseFloat(fields[0], 64)
	if err != nil || class != math.Trunc(class) || class < 0 || class >= float64(len(c.classes)) {
		return o, fmt.Errorf("the class is %s; it must be a number from 0 to %d, followed by a space", cells.Quote(fields[0]), len(c.classes)-1)
	}
	o.Class, fields = int(class), fields[1:]
	if c.pose {
		fields = fields[:min(4, len(fields))]
	}
	if len(fields) < 4 || len(fields)%2 != 0 {
		return o, fmt.Errorf("%d numbers follow the class; a box has 4, and a polygon 2 for each point, with no score", len(fields))
	}
	v := make([]float64, len(fields))
	for j, field := range fields {
		// Tools let a shape run over the image's edge, but not by a whole image.
		if v[j], err = strconv.ParseFloat(field, 64); err != nil || !(v[j] >= -1 && v[j] <= 2) {
			return o, fmt.Errorf("%s is not a fraction of the image's size, such as 0.25", cells.Quote(field))
		}
		v[j] *= float64([2]int{width, height}[j%2])
	}
	if len(v) == 4 {
		o.Box = dataset.Box{X: v[0] - v[2]/2, Y: v[1] - v[3]/2, W: v[2], H: v[3]}
		o.Area = o.Box.Area()
		return o, nil
	}
	left, top, right, bottom, area := v[0], v[1], v[0], v[1], 0.0
	for j := 0; j < len(v); j += 2 {
		x, y, next := v[j], v[j+1], (j+2)%len(v)
		left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
		area += (x*v[next+1] - v[next]*y) / 2 // the shoelace formula, which spares filling the mask
	}
	o.Box, o.Area = dataset.Corners(left, top, right, bottom), math.Abs(area)
	o.Mask, err = dataset.MaskFromPolygons(width, height, [][]float64{v})
	return o, err
}
