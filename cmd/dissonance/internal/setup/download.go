package setup

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"
)

const (
	// stallTimeout is how long the hub may send nothing. A mirror first has to fetch the file itself.
	stallTimeout = 5 * time.Minute
	// fruitlessTries is how many tries in a row may add nothing to a file.
	fruitlessTries = 3
)

// download brings the file at path up to the hub's, going on from what is there, and returns its SHA-256.
func download(ctx context.Context, repository string, file hubFile, path string, progress func(bytes int64)) (string, error) {
	out, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return "", err
	}
	defer out.Close()
	for most, fruitless := int64(-1), 0; ; {
		have, seekErr := out.Seek(0, io.SeekEnd)
		if have > most {
			most, fruitless = have, 0
		} else {
			fruitless++
		}
		switch {
		case seekErr != nil || ctx.Err() != nil:
			return "", errors.Join(seekErr, ctx.Err())
		case have >= file.Size:
			progress(file.Size)
			return verify(out, file)
		case fruitless == fruitlessTries:
			return "", err
		}
		time.Sleep(time.Duration(fruitless) * 200 * time.Millisecond)
		err = appendRest(ctx, repository, file, &meter{out: out, bytes: have, heard: progress})
	}
}

// appendRest asks for the bytes that the file lacks, and fails unless it got them all.
func appendRest(ctx context.Context, repository string, file hubFile, m *meter) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	m.stall = time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("nothing came for %s", stallTimeout)) })
	defer m.stall.Stop()
	response, err := hubGet(ctx, repository+"/resolve/main/"+file.Path, m.bytes)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK { // the server sends the whole file, whatever was asked
		if _, err := io.CopyN(io.Discard, response.Body, m.bytes); err != nil {
			return err
		}
	}
	_, err = io.CopyN(m, response.Body, file.Size-m.bytes)
	return err
}

// A meter counts what it writes, and holds off the stall timer.
type meter struct {
	out   io.Writer
	bytes int64
	heard func(bytes int64)
	stall *time.Timer
}

func (m *meter) Write(p []byte) (int, error) {
	n, err := m.out.Write(p)
	m.bytes += int64(n)
	m.stall.Reset(stallTimeout)
	m.heard(m.bytes)
	return n, err
}

// verify compares a file with the hub's hash of it, and empties one that differs.
func verify(out *os.File, file hubFile) (string, error) {
	large, small := sha256.New(), sha1.New()
	hashes, check, want := io.Writer(large), large, file.LFS.ID
	if want == "" {
		fmt.Fprintf(small, "blob %d\x00", file.Size)
		hashes, check, want = io.MultiWriter(large, small), small, file.ID
	}
	if _, err := io.Copy(hashes, io.NewSectionReader(out, 0, file.Size+1)); err != nil {
		return "", err
	}
	if want != "" && hex.EncodeToString(check.Sum(nil)) != want {
		return "", errors.Join(errors.New("it did not match the hub's checksum, and was discarded"), out.Truncate(0))
	}
	return hex.EncodeToString(large.Sum(nil)), nil
}
