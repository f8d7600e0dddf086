package granite

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/x448/float16"
)

// The format is described in docs/gguf.md of the ggml project.
const version, alignment = 3, 32

// A field is one entry of a GGUF file's metadata.
type field struct {
	key   string
	value any
}

func header(fields []field, tensors []tensor) []byte {
	b := put([]byte("GGUF"), uint32(version), uint64(len(tensors)), uint64(len(fields)))
	for _, f := range fields {
		b = f.appendTo(put(b, f.key))
	}
	offset := 0
	for _, t := range tensors {
		shape := slices.Clone(t.Shape)
		slices.Reverse(shape)
		b = put(b, t.name, uint32(len(shape)), shape, t.coding.id, uint64(offset))
		offset += t.size() + padding(t.size())
	}
	return append(b, make([]byte, padding(len(b)))...)
}

func padding(size int) int { return (alignment - size%alignment) % alignment }

func (f field) appendTo(b []byte) []byte {
	const unsigned, signed, float, boolean, text, list uint32 = 4, 5, 6, 7, 8, 9
	switch value := f.value.(type) {
	case uint32:
		return put(b, unsigned, value)
	case float32:
		return put(b, float, value)
	case bool:
		return put(b, boolean, value)
	case []int32:
		return put(b, list, signed, uint64(len(value)), value)
	case []string:
		b = put(b, list, text, uint64(len(value)))
		for _, word := range value {
			b = put(b, word)
		}
		return b
	}
	return put(b, text, f.value)
}

// put appends strings and values of a fixed size.
func put(b []byte, values ...any) []byte {
	for _, value := range values {
		if text, is := value.(string); is {
			b = append(binary.LittleEndian.AppendUint64(b, uint64(len(text))), text...)
		} else {
			b, _ = binary.Append(b, binary.LittleEndian, value) // only a value of no fixed size fails
		}
	}
	return b
}

// block is how many weights share a scale.
const block = 32

// A coding turns a block of weights into so many bytes.
type coding struct {
	id     uint32
	bytes  int
	encode func(b []byte, weights *[block]float32) []byte
}

func whole() coding {
	return coding{0, 4 * block, func(b []byte, weights *[block]float32) []byte { return put(b, weights[:]) }}
}

// fourBits is Q4_0.
func fourBits() coding {
	return coding{2, 2 + block/2, func(b []byte, weights *[block]float32) []byte {
		b, inverse := appendScale(b, extreme(weights)/-8)
		level := func(x float32) byte { return min(15, byte(float32(x*inverse)+8.5)) }
		for i := range block / 2 {
			b = append(b, level(weights[i])|level(weights[i+block/2])<<4)
		}
		return b
	}}
}

// eightBits is Q8_0.
func eightBits() coding {
	return coding{8, 2 + block, func(b []byte, weights *[block]float32) []byte {
		b, inverse := appendScale(b, float32(math.Abs(float64(extreme(weights))))/127)
		for _, x := range weights {
			b = append(b, byte(int8(math.Round(float64(x*inverse)))))
		}
		return b
	}}
}

// extreme is the weight that is furthest from zero.
func extreme(weights *[block]float32) float32 {
	const magnitude = 1<<31 - 1
	most := math.Float32bits(weights[0])
	for _, x := range weights {
		if bits := math.Float32bits(x); bits&magnitude > most&magnitude {
			most = bits
		}
	}
	return math.Float32frombits(most)
}

func appendScale(b []byte, scale float32) (_ []byte, inverse float32) {
	if scale != 0 {
		inverse = 1 / scale
	}
	return binary.LittleEndian.AppendUint16(b, float16.Fromfloat32(scale).Bits()), inverse
}
