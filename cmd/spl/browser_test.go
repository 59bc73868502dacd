//go:build peer

package main

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A browser is a tab of headless Chromium, driven by the DevTools protocol over pipes.
type browser struct {
	tb        testing.TB
	commands  *os.File
	replies   *bufio.Reader
	session   string
	sent      int
	events    map[string]int
	downloads string
}

type fields = map[string]any

func openBrowser(tb testing.TB) *browser {
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + tb.TempDir(), "--remote-debugging-pipe", "--window-size=1400,900",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // or it refuses to start
	}
	itsCommands, commands, err := os.Pipe()
	require.NoError(tb, err)
	replies, itsReplies, err := os.Pipe()
	require.NoError(tb, err)
	require.NoError(tb, replies.SetReadDeadline(time.Now().Add(5*time.Minute)))
	chromium := exec.Command("chromium", args...)
	chromium.ExtraFiles = []*os.File{itsCommands, itsReplies}
	b := &browser{tb: tb, commands: commands, replies: bufio.NewReader(replies), events: map[string]int{}, downloads: tb.TempDir()}
	require.NoError(tb, chromium.Start())
	_, _ = itsCommands.Close(), itsReplies.Close()
	tb.Cleanup(func() {
		_, _ = commands.WriteString(`{"id":0,"method":"Browser.close"}` + "\x00")
		_, _, _ = commands.Close(), chromium.Wait(), replies.Close()
	})

	b.call("Browser.setDownloadBehavior", fields{"behavior": "allow", "downloadPath": b.downloads})
	target := b.call("Target.createTarget", fields{"url": "about:blank"})
	b.session = b.call("Target.attachToTarget", fields{"targetId": target["targetId"], "flatten": true})["sessionId"].(string)
	b.call("Page.enable", nil)
	b.call("Runtime.enable", nil)
	return b
}

// receive returns the next message's id and result. An uncaught error of the page fails the test.
func (b *browser) receive() (int, fields) {
	text, err := b.replies.ReadBytes(0)
	require.NoError(b.tb, err)
	var message struct {
		ID            int
		Method        string
		Result, Error fields
	}
	require.NoError(b.tb, json.Unmarshal(text[:len(text)-1], &message))
	require.False(b.tb, message.Error != nil || message.Result["exceptionDetails"] != nil || message.Method == "Runtime.exceptionThrown", "%s", text)
	b.events[message.Method]++
	return message.ID, message.Result
}

func (b *browser) call(method string, params fields) fields {
	b.sent++
	command := fields{"id": b.sent, "method": method, "params": params}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	text, err := json.Marshal(command)
	require.NoError(b.tb, err)
	_, err = b.commands.Write(append(text, 0))
	require.NoError(b.tb, err)
	for {
		if id, result := b.receive(); id == b.sent {
			return result
		}
	}
}

func (b *browser) open(path string) {
	const loaded = "Page.loadEventFired"
	b.events[loaded] = 0
	b.call("Page.navigate", fields{"url": "file://" + path})
	for b.events[loaded] == 0 {
		b.receive()
	}
}

func (b *browser) evaluate(expression string) any {
	return b.call("Runtime.evaluate", fields{"expression": expression, "returnByValue": true, "awaitPromise": true})["result"].(fields)["value"]
}

func (b *browser) text(id string) any {
	return b.evaluate(`document.getElementById("` + id + `").textContent`)
}

func (b *browser) choose(id, value string) {
	b.evaluate(`{ const list = document.getElementById("` + id + `"); list.value = "` + value + `"; list.dispatchEvent(new Event("change")) }`)
}

// press takes characters, and the names of other keys.
func (b *browser) press(keys ...string) {
	for _, key := range keys {
		event := fields{"type": "keyDown", "key": key}
		if key == "Enter" {
			event["text"] = "\r"
		} else if len(key) == 1 {
			event["text"] = key
		}
		b.call("Input.dispatchKeyEvent", event)
	}
}
