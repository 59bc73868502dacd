package main

import (
	"context"
	"os"
	"time"

	"github.com/go-spl/spl/cmd/spl/internal/serve"
)

type serveCommand struct{}

func (*serveCommand) Help() string {
	return `Each request and reply is a line of JSON, followed by any arrays of numbers. It opens no port, and ends when its input or its parent process does. The Python package selfpaced is a client, and docs/protocol.md tells how to write another.

Example:
  echo '{"version": 1, "call": "table.open", "settings": {"samples": 1000, "classes": 10}}' | spl serve`
}

func (*serveCommand) Run(ctx context.Context, c *console) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// The end of the input would go unseen during a long call, or while a process
	// that the parent forked holds it open.
	go func(parent int) {
		for ctx.Err() == nil && os.Getppid() == parent {
			time.Sleep(200 * time.Millisecond)
		}
		stop()
	}(os.Getppid())
	return c.promptly(ctx, func() error { return serve.Run(ctx, c.stdin, c.stdout) })
}
