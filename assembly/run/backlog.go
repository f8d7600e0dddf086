package run

// A Backlog is what a project has yet to act on, newest run first.
type Backlog struct {
	// Pending are the ids of the runs that await a decision.
	Pending []string `json:"pending"`
	// Unapplied are the ratified packages that are neither applied nor settled.
	Unapplied []PackageRef `json:"unapplied"`
}

// A PackageRef names one package of a run.
type PackageRef struct {
	Run     string `json:"run"`
	Package int    `json:"package"`
}
