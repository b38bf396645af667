package vectorcache

import (
	"crypto/rand"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/clip2le/clip2le/internal/atomicfile"
)

// A segment's file holds n keys and then n records, so its size gives n. A record is a
// vector in little-endian float32, and the CRC-32 of its key and those bytes.
const (
	keySize   = len(Key{})
	floatSize = 4
)

func recordSize(width int) int { return floatSize*width + crc32.Size }

func checksum(key Key, vector []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key[:]), crc32.IEEETable, vector)
}

// segment is a file in the making.
type segment struct {
	keys    []Key
	records []byte
}

func (s *segment) add(key Key, vector []float32) {
	start := len(s.records)
	s.keys = append(s.keys, key)
	s.records, _ = binary.Append(s.records, binary.LittleEndian, vector) // A float32 has a fixed size.
	s.records = binary.LittleEndian.AppendUint32(s.records, checksum(key, s.records[start:]))
}

func (s *segment) size() int64 { return int64(keySize*len(s.keys) + len(s.records)) }

// write puts s in a new file in folder. Only the user may enter that, since vectors give away much of their texts.
func (s *segment) write(folder string) (path string, err error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	content := make([]byte, 0, s.size())
	for _, key := range s.keys {
		content = append(content, key[:]...)
	}
	path = filepath.Join(folder, rand.Text()+extension)
	return path, atomicfile.WriteBytes(path, append(content, s.records...))
}

// segmentReader reads a segment's file.
type segmentReader struct {
	file   *os.File
	rows   int
	record []byte
}

func openSegment(path string, width int) (*segmentReader, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	return &segmentReader{file, int(info.Size() / int64(keySize+recordSize(width))), make([]byte, recordSize(width))}, err
}

func (r *segmentReader) close() { _ = r.file.Close() } // Nothing was written.

// read sets dst to the vector in a row, or to as much of its start as fits, if that is whole and belongs to key.
func (r *segmentReader) read(dst []float32, key Key, row int) bool {
	if _, err := r.file.ReadAt(r.record, int64(r.rows*keySize+row*len(r.record))); err != nil {
		return false
	}
	end := len(r.record) - crc32.Size
	vector, sum := r.record[:end], r.record[end:]
	if checksum(key, vector) != binary.LittleEndian.Uint32(sum) {
		return false
	}
	_, err := binary.Decode(vector, binary.LittleEndian, dst)
	return err == nil
}

// readKeys returns a segment's keys, or none if it cannot be read.
func readKeys(path string, width int) []Key {
	r, err := openSegment(path, width)
	if err != nil {
		return nil
	}
	defer r.close()
	content := make([]byte, r.rows*keySize)
	if _, err := io.ReadFull(r.file, content); err != nil {
		return nil
	}
	keys := make([]Key, r.rows)
	for row := range keys {
		keys[row] = Key(content[row*keySize:])
	}
	return keys
}
