package mysqlstore

import (
	"fmt"
	"strings"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// The error numbers of a failed CHECK.
const (
	errCheckFailed        = 3819
	errCheckFailedMariaDB = 4025
)

// explainSite returns nil unless a site's CHECK has refused the write. That is an
// answer from a healthy database, so a process must not take it for an outage.
func explainSite(err error) error {
	if number := errorNumber(err); number != errCheckFailed && number != errCheckFailedMariaDB || !strings.Contains(err.Error(), store.SiteConstraint) {
		return nil
	}
	return fmt.Errorf("%w: that would leave this site's range of numbers, which `idalloc site list` shows", sequence.ErrExhausted)
}
