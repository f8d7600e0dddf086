//go:build !linux && !windows

package daemon

import "github.com/kardianos/service"

const serviceAdvice = "run this from a desktop session, without sudo"

// tailor has nothing to add to the library's launch agent.
func tailor(*service.Config, func() (string, error)) error { return nil }
