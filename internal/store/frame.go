package store

import (
	"bufio"
	"errors"
	"hash/crc32"
	"io"
	"slices"
)

// A frame is a header and a payload. The header holds the payload's length, the payload's CRC-32C, and the
// CRC-32C of those eight bytes. The last keeps a damaged length from passing for a frame cut off by a crash.
const headerBytes = 12

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(b []byte) uint32 { return crc32.Checksum(b, castagnoli) }

// openFrame makes room for a header. The caller appends the payload, then calls sealFrame.
func openFrame(b []byte) []byte { return append(b, zeros[:headerBytes]...) }

func sealFrame(frame []byte) {
	order.PutUint32(frame, uint32(len(frame)-headerBytes))
	order.PutUint32(frame[4:], checksum(frame[headerBytes:]))
	order.PutUint32(frame[8:], checksum(frame[:8]))
}

func parseHeader(header []byte) (length int64, sum uint32, ok bool) {
	return int64(order.Uint32(header)), order.Uint32(header[4:]), checksum(header[:8]) == order.Uint32(header[8:])
}

// unseal returns the payload of one whole frame.
func unseal(frame []byte) (payload []byte, ok bool) {
	if len(frame) < headerBytes {
		return nil, false
	}
	length, sum, ok := parseHeader(frame)
	payload = frame[headerBytes:]
	return payload, ok && length == int64(len(payload)) && checksum(payload) == sum
}

// A span is the bytes of a file from start up to end.
type span struct{ start, end int64 }

// scanFrames passes each intact frame of a log to accept, and returns the spans that are neither intact nor accepted.
// A last frame that is cut short, and zeros at the end, are what a crash or a writer at work leaves, and are no damage.
func scanFrames(r io.Reader, size int64, accept func(frame span, payload []byte) bool) (damaged []span, err error) {
	in := bufio.NewReaderSize(r, int(min(size, 1<<20)))
	var buffer []byte
	var offset, intactEnd int64
	blank := true // whether all bytes from intactEnd to offset are zero
	for size-offset >= headerBytes {
		header, err := in.Peek(headerBytes)
		if err != nil {
			return damaged, ignoreEnd(err)
		}
		length, _, ok := parseHeader(header)
		if !ok {
			blank = blank && order.Uint64(header) == 0 && order.Uint32(header[8:]) == 0
			_, _ = in.Discard(1) // cannot fail after Peek
			offset++
			continue
		}
		frame := span{offset, offset + headerBytes + length}
		if frame.end > size {
			blank = blank && offset == intactEnd
			break
		}
		buffer = slices.Grow(buffer[:0], int(frame.end-offset))[:frame.end-offset]
		if _, err := io.ReadFull(in, buffer); err != nil {
			return damaged, ignoreEnd(err)
		}
		offset = frame.end
		if payload, ok := unseal(buffer); !ok || !accept(frame, payload) {
			blank = false
			continue
		}
		if frame.start > intactEnd {
			damaged = append(damaged, span{intactEnd, frame.start})
		}
		intactEnd, blank = frame.end, true
	}
	if !blank {
		damaged = append(damaged, span{intactEnd, size})
	}
	return damaged, nil
}

// ignoreEnd lets a log be shorter than its size said, as it can be on a network file system.
func ignoreEnd(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}
