package cmd

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"amux/agents"
	"amux/internal/text"
	"amux/ops"
)

// Version is the release's number.
const Version = "0.3.2"

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print amux's version", Args: cobra.NoArgs,
		RunE: a.run(func(context.Context, []string) error {
			v := struct {
				Version  string `json:"version"`
				Platform string `json:"platform"`
			}{Version, runtime.GOOS + "/" + runtime.GOARCH}
			return a.print(v, func(p *page) { p.line("amux %s %s", v.Version, v.Platform) })
		}),
	}
}

// inDir adds -p to a command that takes no arguments, and runs body with the absolute path.
func (a *app) inDir(c *cobra.Command, body func(ctx context.Context, dir string) error) *cobra.Command {
	dir := c.Flags().StringP("path", "p", ".", "the repository at `DIR`")
	c.Args, c.RunE = cobra.NoArgs, a.run(func(ctx context.Context, _ []string) error {
		abs, err := filepath.Abs(*dir)
		if err != nil {
			return err
		}
		return body(ctx, abs)
	})
	return c
}

func (a *app) doctor() *cobra.Command {
	var runtime string
	var placement agents.Placement
	c := a.inDir(&cobra.Command{
		Use:   "doctor",
		Short: "Check the installation, and say what to fix",
		Long: `Check tmux, git, the store, the controller, the repository, the config, each provider, and agents whose hooks are silent.
It changes nothing, except to have tmux make a deleted socket again. The exit code is 1 if amux cannot work.`,
	}, func(ctx context.Context, dir string) error {
		defer a.progress("checking")()
		findings, err := a.Doctor(ctx, dir)
		if err != nil {
			return err
		}
		findings = append(findings, ops.Runtime(ctx, runtime, placement)...)
		err = a.print(findings, func(p *page) {
			var rows [][]string
			for _, f := range findings {
				rows = append(rows, []string{string(f.Level), f.Check, text.Line(f.Detail, 1000)})
			}
			p.table(rows)
		})
		if slices.ContainsFunc(findings, func(f ops.Finding) bool { return f.Level == ops.Broken }) {
			return exit{1, "amux cannot work until each error above is fixed"}
		}
		return err
	})
	runtimeFlags(c, &runtime, &placement)
	return c
}

func (a *app) config() *cobra.Command {
	c := a.inDir(&cobra.Command{
		Use:   "config",
		Short: "Show each setting and where it came from",
		Long: "Show the settings in effect: ~/.config/amux/config.toml, overridden by the repository's .amux/config.toml. The keys:\n" + `
  agents = ["claude:2"]   access = "edit"   base_branch = "main"
  setup = "npm ci"   cleanup = "..."
  check = "make test"   check_timeout = 600     workflow = "plan-build-review"
  [team]
  spawn = "open"          max_agents = 16         max_depth = 3
  relax_lead = false      may_start = { lead = ["claude", "codex"] }
  [teams.NAME]
  roles = ["lead", "developer=codex:2"]
  [alerts]
    enabled = true   desktop = true   long_turn = 60   command = "..."
  [profiles.NAME]
    agent = "claude@haiku"   access = "read-only"
  [providers.NAME]
    adapter = "claude"   command = ["program", "arg"]
    env = { KEY = "value" }   model_flags = ["--model", "{model}"]
    and so effort_flags, prompt_flags, resume_flags, read_only_flags
    and full_flags`,
	}, func(ctx context.Context, dir string) error {
		settings, err := ops.Config.Call(ctx, &a.Client, dir)
		if err != nil {
			return err
		}
		return a.print(settings, func(p *page) {
			var rows [][]string
			for _, s := range settings {
				if s.Waiting {
					s.Source += " (not in effect until `amux config trust`)"
				}
				rows = append(rows, []string{s.Key, string(s.Value), s.Source})
			}
			p.table(rows)
		})
	})
	c.AddCommand(a.inDir(&cobra.Command{
		Use:   "trust",
		Short: "Put the repository's config into effect",
		Long:  "Show the repository's .amux/config.toml, roles and workflows, and remember that exact content.\nUntil then, and after any change, what in them runs a command or widens access is not in effect.",
	}, func(ctx context.Context, dir string) error {
		res, err := ops.Trust.Call(ctx, &a.Client, dir)
		if err != nil {
			return err
		}
		return a.print(res, func(p *page) {
			for _, file := range res.Files {
				p.line("trusted %s, for as long as it reads:\n\n    %s\n", file.Path, text.Indent(file.Text()))
			}
		})
	}))
	return c
}
