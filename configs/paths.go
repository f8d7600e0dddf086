package configs

import (
	"os"
	"path/filepath"

	"github.com/adrg/xdg"
)

// SettingsPath is DISSONANCE_CONFIG, or settings.toml in the user's configuration folder.
func SettingsPath() string {
	return pathFrom("DISSONANCE_CONFIG", xdg.ConfigHome, "settings.toml")
}

// BlackboardPath is DISSONANCE_DB, or blackboard.db in the user's data folder.
func BlackboardPath() string {
	return pathFrom("DISSONANCE_DB", xdg.DataHome, "blackboard.db")
}

func pathFrom(variable, base, name string) string {
	if path := os.Getenv(variable); path != "" {
		return path
	}
	return filepath.Join(base, "dissonance", name)
}
