//go:build !linux

package daemon

import (
	"errors"

	"github.com/kardianos/service"
)

func manage(config *service.Config) (service.Service, error) { return service.New(nil, config) }

func installed(manager service.Service) bool {
	_, err := manager.Status()
	return !errors.Is(err, service.ErrNotInstalled)
}

func removeRemains() error { return nil }
