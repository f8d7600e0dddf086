package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kardianos/service"

	"dissonance/configs"
	"dissonance/telemetry/blackboard"
	"dissonance/telemetry/ingest"
)

const serviceName = "dissonance"

// inherited names the variables that say where things are, which a service would otherwise lack.
// Keys are not among them: a service's definition is no place for a secret.
func inherited() []string {
	return append(ingest.Variables(),
		"PATH", "OLLAMA_HOST", "OLLAMA_MODELS", "CUDA_VISIBLE_DEVICES", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")
}

// Install has the system run the daemon as this user, now and from each login on, in place of any
// earlier installation. It registers the options' project. Only Windows calls for the user's password.
func Install(ctx context.Context, board *blackboard.Board, options Options, password func() (string, error)) error {
	if _, err := options.load(); err != nil {
		return err
	}
	config, err := serviceConfig(board, options)
	if err == nil {
		err = tailor(config, password)
	}
	if err != nil {
		return err
	}
	if _, err := Uninstall(); err != nil {
		return err
	}
	manager, err := manage(config)
	if err == nil {
		err = manager.Install()
	}
	if err != nil {
		return errors.Join(refusal("install", err), removeRemains())
	}
	if _, err := Register(ctx, board, options.Project); err != nil {
		return err
	}
	if err := manager.Start(); err != nil {
		return refusal("start", err)
	}
	return nil
}

// Uninstall stops the service and removes it, and reports whether there was one.
func Uninstall() (bool, error) {
	manager, err := manage(&service.Config{Name: serviceName, Option: service.KeyValue{"UserService": true}})
	if err != nil || !installed(manager) {
		return false, err
	}
	_ = manager.Stop() // it may not be running
	if err := manager.Uninstall(); err != nil {
		return true, errors.Join(refusal("remove", err), removeRemains())
	}
	return true, nil
}

func refusal(verb string, err error) error {
	return fmt.Errorf("cannot %s the service: %w; %s", verb, err, serviceAdvice)
}

func serviceConfig(board *blackboard.Board, options Options) (*service.Config, error) {
	// The name that was typed is kept, since a package manager's link outlives the version behind it.
	program, err := exec.LookPath(os.Args[0])
	if err == nil {
		program, err = filepath.Abs(program)
	}
	settings, other := filepath.Abs(options.SettingsPath)
	if err = errors.Join(err, other); err != nil {
		return nil, err
	}
	config := &service.Config{
		Name: serviceName, Description: "Scheduled retrospectives for coding agents", Executable: program,
		Arguments: []string{"daemon", "--no-register", "--db", board.Path(), "--config", settings},
		EnvVars:   map[string]string{},
		Option:    service.KeyValue{"UserService": true, "RunAtLoad": true, "LogDirectory": filepath.Dir(board.Path())},
	}
	if options.Schedule != "" {
		config.Arguments = append(config.Arguments, "--schedule", options.Schedule)
	}
	if options.Listen != "" {
		config.Arguments = append(config.Arguments, "--listen", options.Listen)
	}
	for _, name := range append(inherited(), configs.RouteVariables()...) {
		if value := os.Getenv(name); value != "" {
			config.EnvVars[name] = value
		}
	}
	return config, nil
}
