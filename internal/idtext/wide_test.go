package idtext

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
)

func decodeAs(t *testing.T, layout, text string) (Decoded, error) {
	t.Helper()
	decoder, err := NewDecoder(layout)
	require.NoError(t, err)
	return decoder(text)
}

func TestULIDs(t *testing.T) {
	// The reference library's example for the time 1469918176385.
	const want = `{"id":"01ARYZ6S41TSV4RRFFQ69G5FAV","layout":"ulid","time":"2016-07-30T22:36:16.385Z","unix_ms":1469918176385}`
	for text, layout := range map[string]string{
		"01ARYZ6S41TSV4RRFFQ69G5FAV":           "",
		`"01aryz6s41tsv4rrffq69g5fav",`:        "ULID",
		"01563df3-6481-d676-4c61-efb99302bd5b": "ulid",
		"X'01563DF36481D6764C61EFB99302BD5B'":  "ulid",
	} {
		decoded, err := decodeAs(t, layout, text)
		require.NoError(t, err, text)
		require.JSONEq(t, want, string(decoded.AppendJSON(nil)), text)
	}
	for _, text := range []string{
		"81ARYZ6S41TSV4RRFFQ69G5FAV", "01ARYZ6S41TSV4RRFFQ69G5FAU", "01ARYZ6S41TSV4RRFFQ69G5FA",
		"12345678901234567890123456", "0x01563DF36481D6764C61EFB9",
	} {
		for _, layout := range []string{"", "ulid"} {
			_, err := decodeAs(t, layout, text)
			require.Error(t, err, text)
		}
	}
}

func TestSwappedUUIDsAreReadOnRequestAndMostlyNoticed(t *testing.T) {
	const rounds, gregorianToUnix = 2000, 122192928000000000
	random := rand.New(rand.NewPCG(1, 2))
	noticed := 0
	for range rounds {
		made := time.Unix(1e9+random.Int64N(7e8), 100*random.Int64N(1e7)).UTC()
		// Swapped, the first eight bytes are the version and then the time, in order.
		stored := fmt.Sprintf("0x1%015xaaef0800200c9a66", made.UnixNano()/100+gregorianToUnix)
		asked, err := decodeAs(t, "uuid_swapped", stored)
		require.NoError(t, err)
		require.Equal(t, made, asked.Parts.Time)

		plain, err := Decode(stored, nil)
		require.NoError(t, err)
		if !plain.TimeIfSwapped.IsZero() {
			require.Equal(t, made, plain.TimeIfSwapped)
			noticed++
		}
	}
	// Four of the 16 values in the version's place are versions with no time to doubt.
	require.InDelta(t, 0.75, float64(noticed)/rounds, 0.05)

	_, err := decodeAs(t, LayoutSwappedUUID, "1001")
	require.ErrorContains(t, err, "not a stored UUID")
}

func TestAnOrdinaryUUIDIsNeverTakenForSwapped(t *testing.T) {
	// Each starts as a swapped UUID of 2019 does.
	for _, version := range []uint16{3, 4, 5, 8} {
		u := uuid.MustParse("11ea0d73-a28c-0d70-aaef-0800200c9a66")
		binary.BigEndian.PutUint16(u[6:], version<<12)
		decoded, err := Decode(u.String(), nil)
		require.NoError(t, err)
		require.Zero(t, decoded.TimeIfSwapped, u)
	}
	decoded, err := Decode("11ea0d73-0d73-11ea-aaef-0800200c9a66", nil)
	require.NoError(t, err)
	require.Zero(t, decoded.TimeIfSwapped)
}
