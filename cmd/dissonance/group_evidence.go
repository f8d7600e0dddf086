package main

import "github.com/spf13/cobra"

func evidenceCommands(*app) []*cobra.Command { return nil }
