//go:build bench

package bench

import "amux/providers"

func byPerson(args ...string) func(team) sampler {
	return func(t team) sampler { return command(t.Rig, "amux", args...) }
}

func byAgent(args ...string) func(team) sampler {
	return func(t team) sampler { return t.inPane(amux(args...)) }
}

func fromSandbox(args ...string) func(team) sampler {
	return func(t team) sampler {
		return command(t.With(providers.ChannelVariable+"="+t.hub.State.Channel(t.sandboxed.ID)), "amux", args...)
	}
}

func init() {
	addSized("event state", 6, byPerson("event", "state"))
	addSized("lsw", 6, byPerson("lsw"))
	addSized("ctx", 10, byAgent("ctx"))
	addSized("ctx through the sandbox channel", 10, fromSandbox("ctx"))
	addSized("notes", 0, byAgent("notes"))
	addSized("messages -n 20", 0, byAgent("messages", "-n", "20"))
	addSized("messages, all", 0, byPerson("messages"))
	addSized("event tail", 0, byPerson("event", "tail"))
	addSized("note", 0, byAgent("note", "Totals are in cents"))
	addSized("note through the sandbox channel", 0, fromSandbox("note", "Totals are in cents"))
}
