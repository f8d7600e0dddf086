// Package daemon is the background process: it imports, convenes on a schedule, serves the pages
// and the API, and tells the user when a run needs them.
package daemon
