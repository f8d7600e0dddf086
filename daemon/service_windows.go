package daemon

import (
	"context"
	"os/user"

	"github.com/kardianos/service"
	"golang.org/x/sys/windows/svc"
)

const serviceAdvice = `use an administrator's terminal, and see that your account has the right to "Log on as a service"`

// tailor has the service log on as the user. As the system's own account it would not find
// their transcripts, and would run the commands in their settings with every privilege.
func tailor(config *service.Config, password func() (string, error)) error {
	current, err := user.Current()
	if err != nil {
		return err
	}
	config.UserName = current.Username
	config.Option[service.OnFailure], config.Option[service.OnFailureDelayDuration] = service.OnFailureRestart, "30s"
	config.Option["Password"], err = password()
	return err
}

// hosted answers to the service control manager, if that is what started the daemon.
func hosted(ctx context.Context, run func(context.Context) error) error {
	if service.Interactive() {
		return run(ctx)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	return svc.Run(serviceName, host{run: func() error { return run(ctx) }, stop: stop})
}

// A host is the service's handler. The library's would go on reporting a daemon that has failed as running.
type host struct {
	run  func() error
	stop func()
}

// Execute implements [svc.Handler].
func (h host) Execute(_ []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (ownCode bool, code uint32) {
	ended := make(chan error, 1)
	go func() { ended <- h.run() }()
	status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown}
	for {
		select {
		case err := <-ended:
			if err != nil {
				return true, 1
			}
			return false, 0
		case request := <-requests:
			switch request.Cmd {
			case svc.Interrogate:
				status <- request.CurrentStatus
			case svc.Stop, svc.Shutdown:
				status <- svc.Status{State: svc.StopPending}
				h.stop()
			}
		}
	}
}
