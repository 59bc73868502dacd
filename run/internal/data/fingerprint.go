package data

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"

	"github.com/go-spl/spl/dataset"
)

// A Fingerprint knows a set of images by its content, so the files may move.
type Fingerprint struct {
	Count  int    `json:"count"`
	Pixels string `json:"pixels_sha256,omitempty"`
	Labels string `json:"labels_sha256,omitempty"`
}

// Fingerprint decodes every image, so that one that cannot be read stops a run
// before its first step and not hours into it. It leaves that to a model that
// reads them all by then anyway.
func (s *Split) Fingerprint(ctx context.Context, needs Needs) (Fingerprint, error) {
	if s == nil {
		return Fingerprint{}, nil
	}
	if s.Images != nil {
		var labels []byte
		for _, label := range s.Images.Labels {
			labels = binary.LittleEndian.AppendUint32(labels, uint32(label))
		}
		return Fingerprint{s.Len(), Digest(s.Images.Pixels), Digest(labels)}, nil
	}
	const size = sha256.Size
	pixels, labels := make([]byte, size*s.Len()), make([]byte, size*s.Len())
	err := ForEach(ctx, s.Len(), func(i int) error {
		sum := sha256.Sum256(annotationBytes(&s.Examples[i], needs.Masks))
		copy(labels[size*i:], sum[:])
		hash := sha256.New()
		err := writeContent(hash, &s.Examples[i], !needs.ReadsFirst)
		copy(pixels[size*i:], hash.Sum(nil))
		return err
	})
	return Fingerprint{s.Len(), Digest(pixels), Digest(fmt.Appendf(labels, "%q", s.ClassNames()))}, err
}

// Digest returns the SHA-256 in hexadecimal.
func Digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// writeContent writes an image's file, or its pixels if it has none. Decoders
// change from one release of Go to the next, and files do not.
func writeContent(w io.Writer, e *dataset.Example, decode bool) (err error) {
	var content []byte
	isFile := e.Load == nil && e.File != ""
	if decode || !isFile {
		picture, err := e.Image()
		if err != nil {
			return err
		}
		content = picture.Pix
	}
	if isFile {
		if content, err = os.ReadFile(e.File); err != nil {
			return err
		}
	}
	_, err = w.Write(content)
	return err
}

func annotationBytes(e *dataset.Example, masks bool) (text []byte) {
	for _, o := range e.Objects {
		text = fmt.Appendln(text, o.Class, o.Box.X, o.Box.Y, o.Box.W, o.Box.H, o.Difficult, o.Crowd)
		if masks && o.Mask != nil {
			for _, run := range o.Mask.Runs() {
				text = binary.LittleEndian.AppendUint32(text, run)
			}
		}
	}
	return text
}

// Differences says how the images of the given role differ from those it was.
func (f Fingerprint) Differences(was Fingerprint, role string) []string {
	switch {
	case f.Count != was.Count:
		return []string{fmt.Sprintf("there are %d %s images, not %d", f.Count, role, was.Count)}
	case f.Pixels != was.Pixels:
		return []string{fmt.Sprintf("the %s images differ", role)}
	case f.Labels != was.Labels:
		return []string{fmt.Sprintf("the %s labels differ", role)}
	}
	return nil
}
