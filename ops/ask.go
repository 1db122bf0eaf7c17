package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"amux/internal/text"
	"amux/messages"
)

// AskRequest is a question for one agent or several, or else those to go on waiting for.
type AskRequest struct {
	SendRequest
	Resume     []int64
	Synthesize string
}

// Several reports whether the request can have more than one answer.
func (req AskRequest) Several() bool {
	return Several(req.To) || len(req.Resume) > 1 || req.Synthesize != ""
}

// Result is the answers as a list if there can be several, and otherwise the one.
func (req AskRequest) Result(answers []Answer) any {
	if req.Several() {
		return answers
	}
	return OneOrAll(req.To, answers)
}

// Ask sends a question and waits for the answers, until the request's timeout. An interrupt withdraws what has not gone.
func (c *Client) Ask(ctx context.Context, req AskRequest) ([]Answer, error) {
	if req.Synthesize != "" {
		if names, err := Receivers.Call(ctx, c, ReceiversRequest{Where: req.Where, To: req.Synthesize}); err != nil || len(names) > 1 {
			return nil, cmp.Or(err, errors.New("--synthesize takes one agent"))
		}
	}
	// Until all are in, they stay unread: a command that is killed meanwhile leaves them in the asker's ctx.
	wait := HearRequest{Deadline: time.Now().Add(req.Timeout), Peek: req.Several()}
	answers, err := c.gather(ctx, req, wait)
	if err == nil && req.Synthesize != "" && !Pending(answers) {
		var advice []Answer
		advice, err = c.synthesize(ctx, req, answers, wait)
		answers = append(answers, advice...)
	}
	if err != nil || !wait.Peek {
		return answers, err
	}
	return c.each(answers, func(a Answer) (Answer, error) {
		if a.Status != Answered {
			return a, nil
		}
		_, err := Hear.Call(ctx, c, HearRequest{ID: a.ID})
		return a, err
	})
}

// Pending reports whether any of the questions may yet be answered.
func Pending(answers []Answer) bool {
	return slices.ContainsFunc(answers, func(a Answer) bool { return a.Status == Waiting })
}

// gather puts the question to each receiver, unless the request resumes, and waits.
func (c *Client) gather(ctx context.Context, req AskRequest, wait HearRequest) ([]Answer, error) {
	ids := req.Resume
	req.Timeout, req.Question = 0, true
	if len(ids) == 0 {
		sent, err := c.post(ctx, req.SendRequest)
		if err != nil {
			return nil, err
		}
		for _, m := range sent {
			ids = append(ids, m.ID)
		}
	}
	return c.each(ids, func(id int64) (Answer, error) {
		wait := wait
		wait.ID = id
		answer, err := Hear.Call(ctx, c, wait)
		resumed, interrupted := len(req.Resume) > 0, ctx.Err() != nil
		switch {
		case err == nil, resumed && !interrupted:
			return answer, err
		case !interrupted:
			return answer, c.giveUp(ctx, id, err)
		case !resumed:
			if _, err := Cancel.Call(context.WithoutCancel(ctx), c, id); err == nil {
				return answer, fmt.Errorf("question #%d was withdrawn; nothing was typed", id)
			}
		}
		return answer, fmt.Errorf("stopped waiting for question #%d; `amux ask --wait %[1]d` goes on", id)
	})
}

// synthesize has an agent compare the answers, if there are any.
func (c *Client) synthesize(ctx context.Context, req AskRequest, answers []Answer, wait HearRequest) ([]Answer, error) {
	body, err := c.comparison(ctx, answers)
	if err != nil || body == "" {
		return nil, err
	}
	advice, err := c.gather(ctx, AskRequest{Where: req.Where, To: req.Synthesize, Body: body}, wait)
	for i := range advice {
		advice[i].Synthesis = true
	}
	return advice, err
}

// comparison asks for advice on the answers. It is empty if there are none.
func (c *Client) comparison(ctx context.Context, answers []Answer) (string, error) {
	thread, err := Messages.Call(ctx, c, MessagesRequest{Thread: answers[0].ID})
	if err != nil || !slices.ContainsFunc(answers, func(a Answer) bool { return a.Status == Answered }) {
		return "", err
	}
	quote := func(s string) string {
		s, _ = text.Cut(text.Indent(s), messages.BodyLimit/5/(len(answers)+1))
		return s
	}
	var out strings.Builder
	fmt.Fprintf(&out, "Compare the answers below. Say where they agree, where they differ and who is right, then advise what to do.\n\nThe question:\n    %s\n", quote(thread[0].Body))
	for _, a := range answers {
		if a.Status == Answered {
			fmt.Fprintf(&out, "\n%s answered:\n    %s\n", a.To, quote(a.Answer))
		}
	}
	return out.String(), nil
}
