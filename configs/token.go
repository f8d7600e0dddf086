package configs

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// shortestToken is the length of the tokens that are made here, which hold 128 random bits.
const shortestToken = 26

// Tokens open a blackboard's HTTP API.
type Tokens struct {
	// Agent reads, writes events and starts runs.
	Agent string
	// Owner also decides.
	Owner string
}

// LoadTokens reads the tokens that lie beside a blackboard, and makes any that is missing.
// Each has a file of its own, so that one can be handed over without the other.
func LoadTokens(blackboard string) (Tokens, error) {
	agentFile, ownerFile := blackboard+".agent-token", blackboard+".owner-token"
	agent, err := loadToken(agentFile)
	if err != nil {
		return Tokens{}, err
	}
	owner, err := loadToken(ownerFile)
	if err == nil && owner == agent {
		err = Invalidf("%s and %s hold the same token, so agents could decide; delete one to have it made anew", agentFile, ownerFile)
	}
	return Tokens{Agent: agent, Owner: owner}, err
}

func loadToken(path string) (string, error) {
	text, err := ReadFile(path, longestFile)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeToken(path); err == nil {
			text, err = ReadFile(path, longestFile)
		}
	}
	if err != nil {
		return "", fmt.Errorf("cannot load the API token: %w", err)
	}
	token := strings.TrimSpace(string(text))
	if len(token) < shortestToken || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", Invalidf("%s does not hold a token of at least %d printable characters; delete it to have one made", path, shortestToken)
	}
	return token, nil
}

// makeToken links a finished file into place, so that of two processes one wins and neither reads half a token.
func makeToken(path string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".token-*") // only its owner can read it
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(rand.Text() + "\n")
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
