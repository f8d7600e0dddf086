package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"dissonance/assembly"
	"dissonance/cmd/dissonance/internal/setup"
	"dissonance/cmd/dissonance/internal/term"
	"dissonance/configs"
	"dissonance/selector"
)

type setupFlags struct {
	window   windowFlags
	fromHub  string
	members  string
	yes      bool
	audition bool
}

func setupCommand(a *app) *cobra.Command {
	var flags setupFlags
	command := &cobra.Command{
		Use:   "setup",
		Short: "Get two local models that suit this machine",
		Long: "Proposes two models of different lineages that fit this machine, downloads them if you agree,\n" +
			"and writes a commented settings file if there is none. No other command downloads a model.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.offerMembers(command.Context(), flags); err != nil {
				return err
			}
			var done setupResult
			err := a.withModels(command.Context(), flags.window, configs.Machine{}, func(models *assembly.Models, team []selector.Use) error {
				var err error
				if done, err = a.setUp(command.Context(), models, team, flags); err != nil {
					return err
				}
				return a.auditionSeats(command.Context(), models, team, flags, done.Downloaded, &done.roster)
			})
			if err != nil {
				return err
			}
			done.Seat, done.Members = done.roster.Seat, done.roster.Members
			return a.print(done, func() string { return term.Places(done.roster, a.out.Width()) })
		},
	}
	flags.window.add(command)
	command.Flags().StringVar(&flags.fromHub, "from-hub", "", "import this `model` from Hugging Face, such as "+setup.HubSeat)
	command.Flags().StringVar(&flags.members, "members", "", "give the members to this `model`, such as claude: or anthropic:claude-opus-4-6")
	command.Flags().BoolVarP(&flags.yes, "yes", "y", false, "download without asking")
	command.Flags().BoolVar(&flags.audition, "audition", false, "try the seat without asking, even if it was not just downloaded")
	return command
}

type setupResult struct {
	Downloaded []setup.Download     `json:"downloaded"`
	Settings   string               `json:"settings"`
	Seat       assembly.RosterPlace `json:"seat"`
	Members    assembly.RosterPlace `json:"members"`
	roster     assembly.Roster
}

func (a *app) setUp(ctx context.Context, models *assembly.Models, team []selector.Use, flags setupFlags) (done setupResult, err error) {
	downloads, err := setup.Plan(ctx, models, team, flags.fromHub)
	if err != nil {
		return done, err
	}
	if done.Downloaded, err = a.agreed(ctx, downloads, flags.yes); err != nil {
		return done, err
	}
	for _, download := range done.Downloaded {
		bar := term.NewDownloadBar(a.errs, download.Model)
		err := download.Get(ctx, models, bar.Show)
		bar.End()
		if err != nil {
			return done, err
		}
	}
	if wrote, err := configs.WriteDefault(a.configPath); err != nil {
		return done, fmt.Errorf("cannot write the settings file: %w; choose another place with --config", err)
	} else if wrote {
		a.errs.Notef("Wrote %s, with every setting explained.", a.configPath)
	}
	done.Settings = a.configPath
	done.roster, err = models.Roster(ctx, team)
	return done, err
}

// auditionSeats tries the seat, and then any model that takes the place of one that fails. It asks first, unless the model was just downloaded.
func (a *app) auditionSeats(ctx context.Context, models *assembly.Models, team []selector.Use, flags setupFlags, fetched []setup.Download, roster *assembly.Roster) error {
	for slices.ContainsFunc(roster.Candidates, func(c selector.Candidate) bool { return c.Model == roster.Seat.Model && c.Audition == nil }) {
		seat := roster.Seat.Model
		wanted := flags.audition || slices.ContainsFunc(fetched, func(d setup.Download) bool { return selector.SameName(d.Model, seat) })
		if !wanted && (flags.yes || !a.errs.CanAsk()) {
			a.errs.Notef("To see whether the seat can tell a true case from a false one: dissonance eval --audition %s", seat)
			return nil
		} else if !wanted {
			if yes, err := a.errs.Confirm(ctx, "Audition "+seat+" on 32 short questions? A small model takes about a minute."); !yes {
				return err
			}
		}
		sitting, err := a.evaluate(ctx, assembly.Experiment{Audition: seat})
		if err != nil {
			return err
		}
		r, err := a.follow(ctx, sitting)
		if err != nil && !flags.audition && ctx.Err() == nil { // what was downloaded is there all the same
			a.errs.Notef("warning: %s could not be auditioned: %s", seat, err)
			return nil
		} else if err != nil {
			return err
		}
		a.errs.Notef("%s %s: %s.", seat, map[bool]string{true: "passed", false: "failed"}[r.Evaluation.Audition.Passed], r.Evaluation.Audition.Summary)
		if *roster, err = models.Roster(ctx, team); err != nil {
			return err
		}
	}
	return nil
}

// agreed says what would be downloaded, and returns it if the user consents.
func (a *app) agreed(ctx context.Context, downloads []setup.Download, yes bool) ([]setup.Download, error) {
	if len(downloads) == 0 {
		a.errs.Notef("There is nothing to download.")
		return downloads, nil
	}
	for _, d := range downloads {
		role := ""
		if d.Role != "" {
			role = " for the " + d.Role
		}
		a.errs.Notef("To download%s: %s (%s), %s from %s", role, d.Model, selector.Titles(d.Lineages), selector.Bytes(d.Size), d.From)
	}
	if yes {
		return downloads, nil
	}
	if !a.errs.CanAsk() {
		return nil, configs.Invalidf("nothing was downloaded, as there is no terminal to ask on; add --yes")
	}
	if yes, err := a.errs.Confirm(ctx, "Download?"); !yes {
		return []setup.Download{}, err
	}
	return downloads, nil
}

// offerMembers lets the team's own command or key play the members. Since that sends evidence
// off the machine, it takes a yes at the terminal or --members, and --yes is not enough.
func (a *app) offerMembers(ctx context.Context, flags setupFlags) error {
	settings, board, err := a.open(ctx)
	if err != nil || settings.Members.Model != "" && (flags.members == "" || flags.members == settings.Members.Model) {
		return err
	}
	model := flags.members
	if model == "" {
		sources, err := a.readTeam(ctx, settings, board, flags.window)
		model = setup.OfferMembers(sources.Team)
		if err != nil || model == "" {
			return err
		}
		a.errs.Notef("Strong members make better packages, and %q could play them. It would be sent %s", model, setup.Sent)
		if flags.yes || !a.errs.CanAsk() {
			a.errs.Notef("To use it: dissonance setup --members %s", model)
			return nil
		}
		if yes, err := a.errs.Confirm(ctx, "Use it for the members?"); !yes {
			return err
		}
	} else if provider, _, remote := settings.ProviderOf(model); remote {
		a.errs.Notef("Each assembly will send %s %s", provider.Where(), setup.Sent)
	} else if flags.fromHub == "" { // an import may be what brings the model
		if err := setup.CheckMembers(ctx, board, settings, model); err != nil {
			return err
		}
	}
	return configs.SetMembersModel(a.configPath, model)
}
