package rig

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// watchdog is a shell that cleans up once its input closes, which happens however this process ends.
type watchdog struct {
	shell *exec.Cmd
	input io.WriteCloser
}

// newWatchdog arranges for script to run with argument as $1 and the last value set as $value.
func newWatchdog(script, argument string) (*watchdog, error) {
	script = `trap '' HUP INT TERM; value=; while read -r line; do value=$line; done; ` + script
	shell := exec.CommandContext(context.Background(), "sh", "-c", script, "rig-watchdog", argument)
	input, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &watchdog{shell: shell, input: input}, shell.Start()
}

func (w *watchdog) set(value string) error {
	_, err := fmt.Fprintln(w.input, value)
	return err
}

// fire runs the script now and waits for it.
func (w *watchdog) fire() error {
	return errors.Join(w.input.Close(), w.shell.Wait())
}
