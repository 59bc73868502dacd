//go:build peer && !gpu

package xla

import (
	"bufio"
	"cmp"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"

	"github.com/go-spl/spl/nn/xla/internal/pjrt"
)

var sharedJaxlib = sync.OnceValues(startJaxlib)

// testDevice is XLA's CPU back end. With the tag gpu, the same tests run on a GPU.
func testDevice() (pjrt.Device, error) { return sharedJaxlib() }

//go:embed testdata/jaxlib_server.py
var jaxlibServer string

// jaxlib is a [pjrt.Device] that runs StableHLO on the processor, so that tests can drive
// the whole engine without a GPU. Its Python process ends with this one.
type jaxlib struct {
	mutex    sync.Mutex
	requests io.Writer
	replies  *bufio.Reader
}

// startJaxlib starts the Python that SPL_PYTHON names, or else python3.
func startJaxlib() (*jaxlib, error) {
	python := exec.Command(cmp.Or(os.Getenv("SPL_PYTHON"), "python3"), "-c", jaxlibServer)
	python.Stderr = os.Stderr
	requests, inErr := python.StdinPipe()
	replies, outErr := python.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return nil, err
	}
	return &jaxlib{requests: requests, replies: bufio.NewReader(replies)}, python.Start()
}

// A request is a line of JSON, and then Bytes bytes.
type request struct {
	Do    string
	IDs   []int // of the objects to use
	Shape []int
	Bytes int
}

// call returns the objects that a request made, and reads any data into dst.
func (d *jaxlib) call(r request, payload []byte, dst []float32) ([]int, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	r.Bytes = len(payload)
	if err := json.NewEncoder(d.requests).Encode(r); err != nil {
		return nil, err
	}
	if _, err := d.requests.Write(payload); err != nil {
		return nil, err
	}
	var reply struct {
		IDs   []int
		Error string
	}
	line, err := d.replies.ReadBytes('\n')
	if err := cmp.Or(err, json.Unmarshal(line, &reply)); err != nil {
		return nil, err
	}
	if reply.Error != "" {
		return nil, errors.New(reply.Error)
	}
	return reply.IDs, binary.Read(d.replies, binary.NativeEndian, dst)
}

// An object is a buffer or an executable.
type object struct {
	*jaxlib
	id int
}

// Compile implements [pjrt.Device].
func (d *jaxlib) Compile(module []byte, _ bool) (pjrt.Executable, error) {
	ids, err := d.call(request{Do: "compile"}, module, nil)
	if err != nil {
		return nil, err
	}
	return object{d, ids[0]}, nil
}

// Upload implements [pjrt.Device].
func (d *jaxlib) Upload(data []float32, shape []int) (pjrt.Buffer, error) {
	payload, _ := binary.Append(nil, binary.NativeEndian, data) // floats always encode
	ids, err := d.call(request{Do: "upload", Shape: shape}, payload, nil)
	if err != nil {
		return nil, err
	}
	return object{d, ids[0]}, nil
}

// PeakBytes implements [pjrt.Device], but keeps no count.
func (d *jaxlib) PeakBytes() int64 { return 0 }

func (o object) Start(args []pjrt.Buffer, _ int) ([]pjrt.Buffer, error) {
	ids := []int{o.id}
	for _, arg := range args {
		ids = append(ids, arg.(object).id)
	}
	ids, err := o.call(request{Do: "start", IDs: ids}, nil, nil)
	var results []pjrt.Buffer
	for _, id := range ids {
		results = append(results, object{o.jaxlib, id})
	}
	return results, err
}

func (o object) Download(dst []float32) error {
	_, err := o.call(request{Do: "download", IDs: []int{o.id}, Shape: []int{len(dst)}}, nil, dst)
	return err
}

func (o object) Free() {
	if _, err := o.call(request{Do: "free", IDs: []int{o.id}}, nil, nil); err != nil {
		panic(err) // on a GPU, freeing twice would corrupt memory
	}
}
