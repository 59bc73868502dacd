package audit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"gonum.org/v1/gonum/mat"
)

// NumPy's format is this magic string, a version in two bytes, the length of a
// header in two or four, that header as a Python dictionary, and the values.
const npyMagic = "\x93NUMPY"

var (
	npyType    = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>])f([248])['"]`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*True`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(\s*([1-9]\d{0,8})L?\s*,\s*([1-9]\d{0,8})L?\s*,?\s*\)`)
)

// decodeNPY reads a matrix of float16, float32 or float64.
func decodeNPY(file []byte) (*mat.Dense, error) {
	if len(file) < 12 || !bytes.HasPrefix(file, []byte(npyMagic)) {
		return nil, errors.New("it is not a file from numpy.save")
	}
	length, rest := uint64(binary.LittleEndian.Uint16(file[8:])), file[10:]
	if file[6] > 1 {
		length, rest = uint64(binary.LittleEndian.Uint32(file[8:])), file[12:]
	}
	if length > uint64(len(rest)) {
		return nil, errors.New("it is cut short in its header")
	}
	header, data := rest[:length], rest[length:]
	kind, shape := npyType.FindSubmatch(header), npyShape.FindSubmatch(header)
	if kind == nil || shape == nil {
		return nil, fmt.Errorf("it must hold floats, with a row for each image and a column for each class, but holds %.100q", bytes.TrimSpace(header))
	}
	rows, _ := strconv.Atoi(string(shape[1])) // the pattern lets only numbers through
	columns, _ := strconv.Atoi(string(shape[2]))
	size := int(kind[2][0] - '0')
	if want := int64(rows) * int64(columns) * int64(size); int64(len(data)) != want {
		return nil, fmt.Errorf("it has %d bytes of values, but %d×%d take %d", len(data), rows, columns, want)
	}
	var order binary.ByteOrder = binary.LittleEndian
	if kind[1][0] == '>' {
		order = binary.BigEndian
	}
	values := make([]float64, rows*columns)
	for k := range values {
		switch value := data[k*size:]; size {
		case 2:
			values[k] = fromFloat16(order.Uint16(value))
		case 4:
			values[k] = float64(math.Float32frombits(order.Uint32(value)))
		default:
			values[k] = math.Float64frombits(order.Uint64(value))
		}
	}
	if npyFortran.Match(header) {
		return mat.DenseCopyOf(mat.NewDense(columns, rows, values).T()), nil
	}
	return mat.NewDense(rows, columns, values), nil
}

// fromFloat16 gives an infinity or NaN as a number of over 65,504, which is no probability either.
func fromFloat16(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	if exponent == 0 {
		return sign * math.Ldexp(fraction, -24)
	}
	return sign * math.Ldexp(1024+fraction, exponent-25)
}
