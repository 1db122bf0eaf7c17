// Command amux runs teams of coding agents in tmux.
package main

import (
	"os"

	"amux/cmd"
)

func main() { os.Exit(cmd.Main(os.Args[1:])) }
