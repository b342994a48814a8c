package store

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
)

func TestClassify(t *testing.T) {
	driver := errors.New("Error 1234")
	for want, errs := range map[Class][]error{
		Answer:      {nil, NotFound("s"), ErrExists, sequence.ValidateName(""), sequence.NewRow("s").Exhausted()},
		Busy:        {Mark(driver, ErrConflict), fmt.Errorf("reading: %w", ErrLocked), Mark(driver, ErrConnectionDenied), ErrOtherServer, ErrFencing},
		WrongNode:   {Mark(driver, ErrWrongNode)},
		Down:        {driver, context.DeadlineExceeded},
		NeedsPerson: {&SetupError{driver}, &SetupError{Mark(driver, ErrConnectionDenied)}},
	} {
		for _, err := range errs {
			require.Equal(t, want, Classify(err), "%v", err)
		}
	}
	require.EqualError(t, Mark(driver, ErrConflict), "Error 1234")
}
