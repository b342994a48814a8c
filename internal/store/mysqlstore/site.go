package mysqlstore

import (
	"fmt"
	"strings"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// explainSite returns nil unless a site's CHECK has refused the write. That is an
// answer from a healthy database, so a process must not take it for an outage.
func explainSite(err error) error {
	if number := mysqlerr.Of(err); number != mysqlerr.CheckFailed && number != mysqlerr.CheckFailedMariaDB || !strings.Contains(err.Error(), store.SiteConstraint) {
		return nil
	}
	return fmt.Errorf("%w: that would leave this site's range of numbers, which `idalloc site list` shows", sequence.ErrExhausted)
}
