// Package seeded gives property tests a fixed seed, so that each run draws the same cases.
// Import it for that effect. -rapid.seed on the command line is parsed later, and overrides it.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
