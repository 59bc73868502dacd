//go:build cgo && linux

package pjrt

import (
	"encoding/binary"
	"slices"
)

// compileOptions returns XLA's CompileOptionsProto, in the wire format of
// protocol buffers, for a program that runs on whichever one device it is given.
func compileOptions(toolkit string, deterministic bool) []byte {
	const (
		buildOptions, portable, overrides = 3, 4, 7 // of CompileOptionsProto
		ordinal, replicas, partitions     = 1, 4, 5 // of ExecutableBuildOptionsProto
		key, value                        = 1, 2    // of an entry in a map
		text, boolean                     = 1, 2    // of OptionOverrideProto
	)
	options := slices.Concat(message(buildOptions, number(ordinal, -1), number(replicas, 1), number(partitions, 1)), number(portable, 1))
	override := func(flag string, setting []byte) {
		options = append(options, message(overrides, message(key, []byte(flag)), message(value, setting))...)
	}
	if toolkit != "" {
		override("xla_gpu_cuda_data_dir", message(text, []byte(toolkit)))
	}
	if deterministic {
		override("xla_gpu_deterministic_ops", number(boolean, 1))
	}
	return options
}

func number(field byte, n int64) []byte { return binary.AppendUvarint([]byte{field << 3}, uint64(n)) }

func message(field byte, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(binary.AppendUvarint([]byte{field<<3 | 2}, uint64(len(body))), body...)
}
