package providers

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/tmuxctl"
)

func recorded(f *testing.F, pattern string) (all []string) {
	files, _ := filepath.Glob(filepath.Join("testdata", "*", pattern))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			f.Fatal(err)
		}
		all = append(all, string(data))
	}
	return all
}

// FuzzPayload reads one line as a hook's payload, as a patch and as a line of a transcript.
func FuzzPayload(f *testing.F) {
	for _, file := range recorded(f, "payloads.jsonl") {
		for line := range strings.Lines(file) {
			f.Add(line)
		}
	}
	f.Add("*** Update File: a b\r\n*** Move to: c\n*** Add File: c\n")
	f.Add(`{"type":"assistant","message":{"id":"m","usage":{"input_tokens":3,"cache_read_input_tokens":4,"output_tokens":5}}}`)
	f.Add(`{"payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":3,"cached_input_tokens":1,"output_tokens":2}}}}`)
	f.Add(`{"type":"assistant","message":{"usage":{"input_tokens":9223372036854775807,"cache_read_input_tokens":1,"output_tokens":-5}}}`)
	f.Add(`{"type":"cost-state","totalCostUSD":-1}`)
	f.Add(`{"payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":-3}}}}`)
	f.Fuzz(func(t *testing.T, line string) {
		var p Payload
		_ = json.Unmarshal([]byte(line), &p) // a hook takes whatever fields make sense
		r, news := p.Report("")
		if news != slices.Contains([]agents.Kind{agents.KindBusy, agents.KindStop, agents.KindNotify, agents.KindInfo}, r.Kind) {
			t.Errorf("news is %v for the kind %q", news, r.Kind)
		}
		if p.Subagent != "" && (r.Prompt != nil || p.Result() != "" || p.Carries() || r.Kind == agents.KindBusy) {
			t.Errorf("a subagent speaks for its parent: %+v", r)
		}
		var passed Payload // as a guest hands it to the host
		data, _ := json.Marshal(p)
		err := json.Unmarshal(data, &passed)
		if again, _ := passed.Report(""); err != nil || again.Kind != r.Kind || again.Detail != r.Detail || !slices.Equal(passed.Edited(), p.Edited()) {
			t.Errorf("%+v arrives as %+v, %v", r, again, err)
		}
		paths := patched(line)
		for i, path := range paths {
			if path == "" || !strings.Contains(line, ": "+path) || slices.Index(paths, path) != i {
				t.Errorf("the patch does not name %q, or it is listed twice", path)
			}
		}
		for _, provider := range All() {
			if provider.Count != nil {
				var tally Tally
				if provider.Count(&tally, []byte(line)); min(tally.Input, tally.Cached, tally.Output, tally.Total()) < 0 || tally.Cost < 0 {
					t.Errorf("%s counts %+v", provider.Name, tally)
				}
			}
		}
	})
}

func FuzzScreen(f *testing.F) {
	for _, screen := range recorded(f, "*.40.screen") {
		f.Add(screen, "✳ title", uint8(2), uint8(strings.Count(screen, "\n")-3), true)
	}
	f.Fuzz(func(t *testing.T, screen, title string, x, y uint8, cursor bool) {
		screen = strings.ToValidUTF8(screen, "") // as tmux prints it
		for _, p := range All() {
			s := p.Read(tmuxctl.Pane{Screen: screen, Title: title, CursorX: int(x), CursorY: int(y), CursorShown: cursor}, Contact{})
			// amux types into a blank box, so that sight above all must be consistent.
			if s.Blank && (!s.Box || s.Draft != "") || s.Draft != "" && !s.Box || s.Box && strings.Trim(screen, " \n") == "" {
				t.Errorf("%s sees %+v", p.Name, s)
			}
			if strings.Contains(s.Draft, "\x1b") || len(s.Draft) > len(screen) {
				t.Errorf("%s sees the draft %q", p.Name, s.Draft)
			}
		}
	})
}

// FuzzGeminiTranscript checks that only the last turn of a transcript can fail an answer or shorten it.
func FuzzGeminiTranscript(f *testing.F) {
	const prompt = `{"type":"user","content":[{"text":"hi"}]}` + "\n"
	f.Add(prompt+`{"type":"gemini","content":"done"}`+"\n"+`{"$set":{}}`, "Let me see.\ndone\n")
	f.Add(prompt+`{"type":"error","content":"no quota"}`, "[no response text]")
	f.Fuzz(func(t *testing.T, transcript, response string) {
		read := func(transcript string) Payload {
			p := Payload{Event: "AfterAgent", Response: response}
			p.completeFrom([]byte(transcript))
			return p
		}
		p := read(transcript)
		r, _ := p.Report("")
		if r.Kind != agents.KindStop || !strings.HasSuffix(strings.TrimSpace(response), p.Result()) {
			t.Errorf("the turn ends as %+v with %q", r, p.Result())
		}
		if failed := p.Error != "" || p.Response == "[no response text]"; failed != strings.HasPrefix(r.Detail, Failed) || failed && p.Result() != "" {
			t.Errorf("the error %q gives %q and the result %q", p.Error, r.Detail, p.Result())
		}
		if next := read(transcript + "\n" + prompt); next.Error != "" || next.Response != response {
			t.Errorf("an earlier turn speaks for this one: %+v", next)
		}
	})
}

// FuzzTyped reads a text as a raw command, and as a message to disarm.
func FuzzTyped(f *testing.F) {
	for _, text := range []string{"A=1 B=/x codex -c a=b; sh", `A='x claude' sh`, "/plan !`ls` @a x@b \\@c @@", "见。\u200b@文件"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if head, program, rest := Program(text); head+program+rest != text || strings.ContainsAny(program, " \t\n;|&<>") || strings.ContainsAny(head, `"'\$;|&<>`+"`") {
			t.Errorf("split into %q, %q and %q", head, program, rest)
		}
		text = strings.ToValidUTF8(text, "") // as every message is
		escapes := strings.NewReplacer(`\`, "", " ", "")
		for _, p := range All() {
			if p.Disarm == nil {
				continue
			}
			if safe := p.Disarm(text); escapes.Replace(safe) != escapes.Replace(text) || strings.Count(safe, `\@`) != strings.Count(p.Disarm(safe), `\@`) {
				t.Errorf("%s gets %q", p.Name, safe)
			}
		}
	})
}

// FuzzSetup reads a text as each thing that a user or a CLI may have written: a skill, settings, and an app server's replies.
func FuzzSetup(f *testing.F) {
	for _, text := range []string{
		"---\r\nname: a\r\ndescription: b\r\n---\r\nDo it.", "\ufeff---\nname: a\n---\nDo it.", "---\n---\nDo it.", "---\nname: a\n---",
		`{"plugin":["mine"],"permission":{"bash":{"*":"ask"}}}`, `{"permission":"ask"}`, `{"permission":null}`, "null",
		`{"method":"note"}{"id":1,"method":"ask"}{"id":1,"result":{"deleted":true}}`, `{"id":1,"error":{"message":"no"}}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s := launchSkill{namespace: "shop", name: "plan", text: text}
		_, body := s.parts()
		front, kept := launchSkill{text: s.named("mine")}.parts()
		if !strings.HasPrefix(front, "name: mine\n") || strings.Contains(front, "\nname:") || !strings.Contains(front, "\ndescription:") ||
			strings.ReplaceAll(kept, "\r", "") != strings.ReplaceAll(body, "\r", "") {
			t.Errorf("the skill becomes %q", s.named("mine"))
		}
		if _, body := (launchSkill{text: "\ufeff---\n---\n" + text}).parts(); strings.Count(body, "---") != strings.Count(text, "---") {
			t.Errorf("under empty front matter the body is %q", body)
		}

		if data, err := opencodeConfig(Launch{Agent: agents.Agent{Access: agents.ReadOnly}}, text); err == nil {
			var config, rules map[string]json.RawMessage
			err := errors.Join(json.Unmarshal(data, &config), json.Unmarshal(config["permission"], &rules))
			if err != nil || string(rules["edit*"]) != `"deny"` || !strings.HasSuffix(string(config["plugin"]), `amux.js"]`) {
				t.Errorf("OpenCode gets %s: %v", data, err)
			}
		}

		_, err := codexCaller(strings.NewReader(text), io.Discard)("thread/queue/add", nil)
		if _, other := codexCaller(strings.NewReader(`{"id":1,"method":"ask"}`+text), io.Discard)("thread/queue/add", nil); (err == nil) != (other == nil) {
			t.Errorf("a request of the server's was taken for its reply: %v, %v", err, other)
		}
	})
}
