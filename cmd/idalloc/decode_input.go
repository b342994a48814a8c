package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/internal/idtext"
)

// maxHeadings is how many lines of titles and column names may stand above the first ID.
const maxHeadings = 5

var negativeNumber = regexp.MustCompile(`^-\d`)

// withNegativeArgs lets cmd take arguments such as -123, which cobra would read as flags.
func withNegativeArgs(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.DisableFlagParsing = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		shielded := make([]string, len(args))
		for i, arg := range args {
			shielded[i] = negativeNumber.ReplaceAllString(arg, " $0")
		}
		if err := cmd.Flags().Parse(shielded); err != nil {
			return usageError{err}
		}
		if cmd.Flag("help").Changed {
			return cmd.Help()
		}
		return run(cmd, cmd.Flags().Args())
	}
	return cmd
}

// A converter prints a line for each ID that it is given. It reports a bad one and goes on.
type converter struct {
	cmd     *cobra.Command
	out     *bufio.Writer
	convert func(line []byte, text string) ([]byte, error)
	line    []byte
	good    int
	bad     int
}

// convertEach converts the arguments or, if there are none, the lines of stdin. convert appends its result to line.
func convertEach(cmd *cobra.Command, args []string, convert func(line []byte, text string) ([]byte, error)) error {
	c := &converter{cmd: cmd, out: bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10), convert: convert}
	var err error
	if len(args) == 0 || len(args) == 1 && args[0] == "-" {
		err = c.readLines()
	} else {
		for i, arg := range args {
			if err := c.print(strings.TrimSpace(arg)); err != nil {
				c.bad++
				c.note("argument %d: %v", i+1, err)
			}
		}
	}
	if err = cmp.Or(c.out.Flush(), err); err == nil && c.bad > 0 {
		return errReported
	}
	return err
}

func (c *converter) readLines() error {
	headings, heading := 0, ""
	ctx, cancel := context.WithCancel(c.cmd.Context())
	defer cancel()
	for line, err := range idtext.Lines(c.stdin(ctx)) {
		if err != nil {
			return err
		}
		// Only a line that could pass for an ID is a row. Any other may be the next heading.
		if err := idtext.CheckOneColumn(heading, line.Text); err != nil && !idtext.LooksLikeHeading(line.Text) {
			return fmt.Errorf("line %d: %w", line.Number, err)
		}
		switch err := c.print(line.Text); {
		case err == nil:
		case c.good+c.bad == 0 && headings < maxHeadings && idtext.LooksLikeHeading(line.Text):
			headings, heading = headings+1, line.Text
			c.note("line %d: skipped %s as a heading", line.Number, idtext.Quote(line.Text))
		default:
			c.bad++
			c.note("line %d: %v", line.Number, err)
		}
	}
	if headings > 0 && c.good+c.bad == 0 {
		return errors.New("the input holds no IDs: give one a line")
	}
	return nil
}

// print returns only the conversion's error. The writer keeps its own until the next flush.
func (c *converter) print(text string) error {
	line, err := c.convert(c.line[:0], text)
	if err != nil {
		return err
	}
	c.good++
	c.line = append(line, '\n')
	_, _ = c.out.Write(c.line)
	return nil
}

func (c *converter) note(format string, args ...any) {
	_ = c.out.Flush() // so that a terminal shows both streams in order
	fmt.Fprintln(c.cmd.ErrOrStderr(), "idalloc:", hideCredentials(fmt.Sprintf(format, args...)))
}

// stdin returns the input as a reader that ends with ctx, and that shows all results before it waits for more.
func (c *converter) stdin(ctx context.Context) io.Reader {
	reader, writer := io.Pipe()
	go func() {
		defer context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })()
		_, err := io.Copy(writer, c.cmd.InOrStdin())
		writer.CloseWithError(err)
	}()
	return flushingReader{reader, c.out}
}

type flushingReader struct {
	in  io.Reader
	out *bufio.Writer
}

func (r flushingReader) Read(p []byte) (int, error) {
	if err := r.out.Flush(); err != nil {
		return 0, err
	}
	return r.in.Read(p)
}
