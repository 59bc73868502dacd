package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestServeAnswersEachLineAndEndsWithItsInput(t *testing.T) {
	got := spl(t, `{"version": 1, "call": "table.weights"}`+"\n"+`{"version": 1, "call": "table.open", "settings": {"samples": 3}}`, "serve")
	require.Zero(t, got.code, got.stderr)
	lines := strings.Split(got.stdout, "\n")
	require.JSONEq(t, `{"error": "there is no table; call table.open first"}`, lines[0])
	require.JSONEq(t, `{"results": {"due": 1, "top": 0, "v_steps": 0}}`, lines[1])
}
