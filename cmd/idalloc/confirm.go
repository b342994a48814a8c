package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/idalloc/idalloc/internal/admin"
)

func addYesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolP("yes", "y", false, "do not ask before what can repeat or lose IDs")
}

// confirmation asks at the terminal, unless --yes has answered already.
func confirmation(cmd *cobra.Command) admin.Confirm {
	return func(risks []string) error {
		if cmd.Flag("yes").Value.String() == "true" {
			return nil
		}
		if in, ok := cmd.InOrStdin().(*os.File); !ok || !term.IsTerminal(int(in.Fd())) {
			const shown = 3
			if len(risks) > shown {
				risks = append(risks[:shown:shown], fmt.Sprintf("There are %d more such changes.", len(risks)-shown))
			}
			return fmt.Errorf("%s Nothing was changed: give --yes to go ahead", strings.Join(risks, " "))
		}
		return ask(cmd, risks)
	}
}

func ask(cmd *cobra.Command, risks []string) error {
	printNotes(cmd, risks)
	fmt.Fprint(cmd.ErrOrStderr(), "Go ahead? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		// A failed read is no answer, which is a no.
		answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	case answer := <-answers:
		if answer != "y" && answer != "yes" {
			return errors.New("nothing was changed")
		}
		return nil
	}
}
