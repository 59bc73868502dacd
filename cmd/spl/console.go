package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A console is a command's streams and the flags that all commands share.
// Results go to stdout; progress and warnings go to stderr.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	json           bool
	seed           uint64

	// checkpoints is set by a command that saves its work when it is interrupted, and so must be waited for.
	checkpoints atomic.Bool
}

func (c *console) warn(format string, args ...any) { c.say("warning: "+format, args...) }

// terminalCodes are the control characters but for tabs and line feeds.
var terminalCodes = regexp.MustCompile(`[^\P{Cc}\t\n]`)

// say writes a message to stderr. It spells out any terminal codes, since messages
// quote names from other people's files.
func (c *console) say(format string, args ...any) {
	fmt.Fprintln(c.stderr, "spl:", terminalCodes.ReplaceAllStringFunc(fmt.Sprintf(format, args...), func(code string) string {
		return strings.Trim(strconv.Quote(code), `"`)
	}))
}

func printJSON[T any](c *console, result T) error {
	return json.NewEncoder(c.stdout).Encode(result)
}

func (c *console) terminal() bool {
	file, ok := c.stderr.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// stages shows the progress of one piece of work after another.
type stages struct {
	*console
	what   string
	show   func(done, total int)
	clear  func()
	tenths int
}

// update shows a bar or, in a log, a line for each tenth of the work.
func (s *stages) update(what string, done, total int) {
	s.bar(what, done, total)
	if tenths := 10 * done / max(1, total); tenths != s.tenths && !s.terminal() {
		s.tenths = tenths
		fmt.Fprintf(s.stderr, "%s: %d of %d\n", what, done, total)
	}
}

func (s *stages) bar(what string, done, total int) {
	if what != s.what {
		s.finish()
		s.show, s.clear = s.progress(what)
		s.what, s.tenths = what, 0
	}
	s.show(done, total)
}

func (s *stages) finish() {
	if s.what != "" {
		s.clear()
	}
	s.what = ""
}

// progress returns a function that shows how much work is done, and one that
// clears the bar away. A total of -1 means unknown. They do nothing unless
// stderr is a terminal.
func (c *console) progress(what string) (update func(done, total int), finish func()) {
	if !c.terminal() {
		return func(int, int) {}, func() {}
	}
	var bar *progressbar.ProgressBar
	// A bar that cannot be drawn is no reason to stop the work, so errors are dropped.
	update = func(done, total int) {
		if bar == nil {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(c.stderr),
				progressbar.OptionSetDescription(what), progressbar.OptionShowCount(),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		_ = bar.Set(done)
	}
	return update, func() {
		if bar != nil {
			_ = bar.Finish()
		}
	}
}

// promptly gives up on a command that is still at work a moment after Ctrl-C, as it
// is while it waits for standard input, parses a file or draws. That loses nothing,
// since files are replaced whole or not at all.
func (c *console) promptly(ctx context.Context, command func() error) error {
	const grace = 300 * time.Millisecond
	done := make(chan error, 1)
	go func() { done <- command() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return cmp.Or(err, ctx.Err())
	case <-time.After(grace):
	}
	if c.checkpoints.Load() {
		return cmp.Or(<-done, ctx.Err())
	}
	return ctx.Err()
}
