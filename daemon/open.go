package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"dissonance/assembly"
	"dissonance/configs"
	"dissonance/daemon/internal/web"
	"dissonance/telemetry/blackboard"
)

const linkTimeout = 10 * time.Second

// Link asks the server at address for a single-use link to the inbox, or to the run with this id.
func Link(ctx context.Context, board *blackboard.Board, address, id string) (string, error) {
	return askForLink(ctx, board, "http://"+address+"/v1/links", web.LinkRequest{Run: id})
}

// LinkFor is [Link] to the inbox, with a project chosen there. The zero project leaves the choice to the server.
func LinkFor(ctx context.Context, board *blackboard.Board, address string, project blackboard.Project) (string, error) {
	return askForLink(ctx, board, "http://"+address+"/v1/links?project="+url.QueryEscape(project.Root), web.LinkRequest{})
}

func askForLink(ctx context.Context, board *blackboard.Board, endpoint string, asked web.LinkRequest) (string, error) {
	tokens, err := configs.LoadTokens(board.Path())
	if err != nil {
		return "", err
	}
	body, err := json.Marshal(asked)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+tokens.Owner)
	// A transport of its own keeps the token from any proxy that the environment names.
	client := http.Client{Timeout: linkTimeout, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return "", fmt.Errorf("the daemon does not answer: %w; `dissonance status` shows its health", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusCreated {
		return "", fmt.Errorf("the daemon at %s gave no link (%s); if it was upgraded or its tokens were replaced, restart it", request.URL.Host, response.Status)
	}
	var link web.Link
	err = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&link)
	return link.URL, err
}

// ServeInbox stands in for the daemon's pages and API until ctx ends. It schedules nothing.
// Ready gets the address once requests can be made; its error ends the serving.
func ServeInbox(ctx context.Context, board *blackboard.Board, settings configs.Settings, ready func(address string) error) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	var work sync.WaitGroup
	defer work.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server, err := web.New(web.Options{
		Board: board, Settings: func() configs.Settings { return settings },
		// How a run ends is stored with it, and its page shows that.
		Start: func(sitting *assembly.Sitting) { work.Go(func() { _, _ = sitting.Hold(ctx, nil) }) },
	})
	if err != nil {
		return err
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(ctx, listener) }()
	if err = ready(listener.Addr().String()); err != nil {
		stop()
	}
	return errors.Join(err, <-served)
}

// Browse hands a link to the program that BROWSER names, or else to the desktop. It does not wait for it.
func Browse(link string) error {
	opener := strings.Fields(os.Getenv("BROWSER"))
	switch {
	case len(opener) > 0:
	case runtime.GOOS == "darwin":
		opener = []string{"open"}
	case runtime.GOOS == "windows":
		opener = []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		opener = []string{"xdg-open"}
	}
	command := exec.Command(opener[0], append(opener[1:], link)...)
	if err := command.Start(); err != nil {
		return err
	}
	return command.Process.Release()
}
