package main

import "github.com/spf13/cobra"

func assemblyCommands(*app) []*cobra.Command { return nil }
