package web

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// The limits on an export in protobuf, where a span of two bytes takes hundreds once it is decoded.
const (
	mostItems     = 500_000
	deepestExport = 60
)

// listItems counts the items of all the lists in an encoded message, without decoding it.
// It stops at what is malformed or too deep, and so does the decoder.
func listItems(message []byte, of protoreflect.MessageDescriptor, depth int) (items int) {
	for len(message) > 0 && depth <= deepestExport && items <= mostItems {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			break
		}
		if field := of.Fields().ByNumber(number); field != nil && kind == protowire.BytesType {
			if field.IsList() {
				items++
			}
			if field.Message() != nil {
				_, _, tag := protowire.ConsumeTag(message)
				inner, _ := protowire.ConsumeBytes(message[tag:])
				items += listItems(inner, field.Message(), depth+1)
			}
		}
		message = message[size:]
	}
	return items
}
