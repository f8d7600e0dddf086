package project

// A Staging is what a commit that has not been made yet would take in.
type Staging struct {
	// Tracked and Untracked are pathspecs from the root, of the files that are taken as they are on disk.
	Tracked, Untracked []string
	// Alone leaves out what is staged already. Amend counts in the last commit, and Branch all of the branch.
	Alone, Amend, Branch bool
}
