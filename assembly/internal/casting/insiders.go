package casting

import (
	"slices"

	"dissonance/assembly/internal/seating"
	"dissonance/assembly/run"
	"dissonance/configs"
	"dissonance/selector"
)

// Insider is the model that a setting names, under the name that tells its lineage.
func Insider(settings configs.Settings, setting string) selector.Insider {
	installed, remote := seating.Member(settings, setting)
	return selector.Insider{Model: installed + remote}
}

// Spoken returns the models that gave a valid reply to any of the calls that are wanted.
func Spoken(settings configs.Settings, calls []run.Call, wanted func(run.Call) bool) (models []selector.Insider) {
	for _, call := range calls {
		model := Insider(settings, call.Model)
		if call.Error == "" && wanted(call) && !slices.ContainsFunc(models, func(m selector.Insider) bool { return m.Model == model.Model }) {
			model.Lineages = call.Lineages
			models = append(models, model)
		}
	}
	return models
}
