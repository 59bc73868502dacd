//go:build cgo && linux

package pjrt

import (
	"encoding/binary"
	"slices"
)

// compileOptions returns XLA's CompileOptionsProto, in the wire format of protocol
// buffers. A program is partitioned among the devices with the given ids, or with
// none runs on whichever one device it is given.
func compileOptions(toolkit string, deterministic bool, ids []int) []byte {
	const (
		buildOptions, portable, overrides = 3, 4, 7    // of CompileOptionsProto
		ordinal, replicas, partitions     = 1, 4, 5    // of ExecutableBuildOptionsProto
		spmd, assignment, shardy          = 6, 9, 19   // likewise
		rows, columns, column, id         = 1, 2, 3, 1 // of DeviceAssignmentProto
		key, value                        = 1, 2       // of an entry in a map
		text, boolean                     = 1, 2       // of OptionOverrideProto
	)
	count := max(1, len(ids))
	build := slices.Concat(number(ordinal, -1), number(replicas, 1), number(partitions, count))
	options := slices.Concat(message(buildOptions, build), number(portable, 1))
	if len(ids) > 0 {
		devices := slices.Concat(number(rows, 1), number(columns, count))
		for _, device := range ids {
			devices = append(devices, message(column, number(id, device))...)
		}
		options = message(buildOptions, build, number(spmd, 1), message(assignment, devices), number(shardy, 1))
	}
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

func number(field uint64, n int) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, field<<3), uint64(n))
}

func message(field uint64, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return append(binary.AppendUvarint(binary.AppendUvarint(nil, field<<3|2), uint64(len(body))), body...)
}
