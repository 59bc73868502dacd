package picture

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"image"
	"io"
	"os"
)

// An Orientation is the value of that EXIF tag, from 1 to 8: how a viewer is to
// turn or mirror the stored pixels.
type Orientation int

// AsStored is the orientation that changes nothing.
const AsStored Orientation = 1

// OrientationOf returns that of a JPEG file. It is AsStored for any other file,
// and wherever the tag cannot be read.
func OrientationOf(path string) Orientation {
	file, err := os.Open(path)
	if err != nil {
		return AsStored
	}
	defer file.Close() //nolint:errcheck // only read from
	r := bufio.NewReader(file)
	const startOfImage, startOfScan, exifSegment = 0xffd8, 0xffda, 0xffe1
	var start uint16
	if binary.Read(r, binary.BigEndian, &start) != nil || start != startOfImage {
		return AsStored
	}
	for {
		if fill, _ := r.Peek(2); string(fill) == "\xff\xff" { // any number of these may come before a marker
			_, _ = r.Discard(1)
			continue
		}
		var segment struct{ Marker, Length uint16 }
		if binary.Read(r, binary.BigEndian, &segment) != nil || segment.Marker < 0xffc0 || segment.Marker == startOfScan || segment.Length < 2 {
			return AsStored
		}
		content := make([]byte, segment.Length-2)
		if _, err := io.ReadFull(r, content); err != nil {
			return AsStored
		}
		if tags, ok := bytes.CutPrefix(content, []byte("Exif\x00\x00")); ok && segment.Marker == exifSegment {
			return orientationIn(tags)
		}
	}
}

// orientationIn looks through the first directory of a TIFF structure.
func orientationIn(tiff []byte) Orientation {
	const header, entry, tag, long = 8, 12, 0x0112, 4
	if len(tiff) < header {
		return AsStored
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := tiff[min(order.Uint32(tiff[4:]), uint32(len(tiff)-2)):]
	for count, rest := order.Uint16(directory), directory[2:]; count > 0 && len(rest) >= entry; count, rest = count-1, rest[entry:] {
		value := uint32(order.Uint16(rest[8:]))
		if order.Uint16(rest[2:]) == long { // the standard asks for a SHORT, but viewers take this too
			value = order.Uint32(rest[8:])
		}
		if order.Uint16(rest) == tag && value >= 1 && value <= 8 {
			return Orientation(value)
		}
	}
	return AsStored
}

// Swaps reports whether the width and height change places.
func (o Orientation) Swaps() bool { return o > 4 }

// Apply returns an image, whose corner is at (0, 0), as a viewer shows it.
func (o Orientation) Apply(stored *image.RGBA) *image.RGBA {
	width, height := stored.Rect.Dx(), stored.Rect.Dy()
	if o.Swaps() {
		width, height = height, width
	}
	mirrorX, mirrorY := o == 2 || o == 3 || o == 6 || o == 7, o == 3 || o == 4 || o == 7 || o == 8
	shown := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			from := image.Pt(x, y)
			if mirrorX {
				from.X = width - 1 - x
			}
			if mirrorY {
				from.Y = height - 1 - y
			}
			if o.Swaps() {
				from.X, from.Y = from.Y, from.X
			}
			shown.SetRGBA(x, y, stored.RGBAAt(from.X, from.Y))
		}
	}
	return shown
}
