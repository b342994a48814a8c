package main

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// maxCount is the most IDs that one run prints.
const maxCount = 10_000_000_000

// A count is a flag's whole number from 1 to max. Unlike pflag's integers it
// reads 010 as ten, and takes 1,000 and 1_000.
type count struct{ value, max int64 }

var groupedDigits = regexp.MustCompile(`^\d{1,3}([,_ ]\d{3})+$`)

func (c *count) Set(text string) error {
	if text = strings.TrimSpace(text); groupedDigits.MatchString(text) {
		text = strings.NewReplacer(",", "", "_", "", " ", "").Replace(text)
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < 1 || value > c.max {
		return fmt.Errorf("give a whole number from 1 to %d", c.max)
	}
	c.value = value
	return nil
}

func (c *count) String() string { return strconv.FormatInt(c.value, 10) }
func (c *count) Type() string   { return "N" }
