package configs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
)

// ReadFile is [os.ReadFile] for a file that should be small. It refuses one of more than limit bytes, or with no end.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(text)) > limit {
		return nil, fmt.Errorf("%s is over the limit of %s", path, humanize.IBytes(uint64(limit)))
	}
	return text, err
}

// CheckJSONSize refuses a request with so many keys and values that it would take many times its size to decode.
// A text is one value, however long. Malformed JSON is left for the decoder to refuse.
func CheckJSONSize(text []byte) error {
	const mostTokens = 100_000
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	tokens := 0
	for _, err := decoder.Token(); err == nil; _, err = decoder.Token() {
		tokens++
		if tokens > mostTokens {
			return Invalidf("the request holds over %d keys and values; send less at a time", mostTokens)
		}
	}
	return nil
}
