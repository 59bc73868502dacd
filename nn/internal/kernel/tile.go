package kernel

import "slices"

// A tile is named by its first pixel.
type tile struct{ image, y, x int32 }

// tiles lists the tiles that have a marked pixel.
func (b *batch) tiles(marks []bool) []tile {
	tiles := make([]tile, 0, b.n*ceilDiv(b.h, tileSide)*ceilDiv(b.w, tileSide))
	for image := range b.n {
		for y := 0; y < b.h; y += tileSide {
			for x := 0; x < b.w; x += tileSide {
				marked := marks == nil
				for row := y; row < min(y+tileSide, b.h) && !marked; row++ {
					marked = slices.Contains(marks[b.pixel(image, row, x):][:min(tileSide, b.w-x)], true)
				}
				if marked {
					tiles = append(tiles, tile{int32(image), int32(y), int32(x)})
				}
			}
		}
	}
	return tiles
}

// square returns the offsets of a tile's pixels, and of those within a margin
// around it. A pixel outside the image, or not marked, has −1.
func (b *batch) square(ws *workspace, t tile, margin int, marks []bool) []int {
	pixels := ws.pixels[:0]
	for y := int(t.y) - margin; y < int(t.y)+tileSide+margin; y++ {
		line := b.pixel(int(t.image), y, 0)
		for x := int(t.x) - margin; x < int(t.x)+tileSide+margin; x++ {
			at := (line + x) * b.c
			if uint(y) >= uint(b.h) || uint(x) >= uint(b.w) || marks != nil && !marks[line+x] {
				at = -1
			}
			pixels = append(pixels, at)
		}
	}
	return pixels
}

// A tiling is some tiles in an order that spares work. The point ∞ gives only a
// tile's last row or column, so a tile that overhangs its image does without it.
// Those that need a point lie together: the wide, the whole, and then the tall.
type tiling struct {
	tiles []tile
	ends  [4]int // of the wide, the whole, the tall and the rest
}

func (b *batch) arrange(ws *workspace, tiles []tile) (t tiling) {
	t.tiles = ws.tiles[:0]
	for kind, want := range [][2]bool{{true, false}, {true, true}, {false, true}, {false, false}} {
		for _, tile := range tiles {
			if want == [2]bool{int(tile.x)+tileSide <= b.w, int(tile.y)+tileSide <= b.h} {
				t.tiles = append(t.tiles, tile)
			}
		}
		t.ends[kind] = len(t.tiles)
	}
	ws.tiles = t.tiles
	return t
}

// needing returns the tiles that need one of the 36 points.
func (t *tiling) needing(point int) span {
	s := span{0, len(t.tiles)}
	if point%points == points-1 { // the last row
		s = span{t.ends[0], t.ends[2]}
	}
	if point/points == points-1 { // the last column
		s.end = t.ends[1]
	}
	return s
}
