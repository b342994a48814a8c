package mask_test

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/mask"
)

const secret = "0123456789abcdef0123456789abcdef"

func newKey(t *testing.T, secret string) *mask.Key {
	t.Helper()
	key, err := mask.NewKey(secret)
	require.NoError(t, err)
	return key
}

func Example() {
	key, err := mask.NewKey("0123456789abcdef0123456789abcdef")
	if err != nil {
		log.Fatal(err)
	}
	masked := key.Mask(1001)
	fmt.Println(masked)
	fmt.Println(key.Unmask(masked))
	// Output:
	// 60Xdo8BmBapVMpU5qFnoTE
	// 1001 <nil>
}

// Masked IDs end up in links, so the format can never change. These values come from OpenSSL's HKDF and AES.
func TestFormatIsStable(t *testing.T) {
	for _, saved := range []string{secret, secret + "\n", "\ufeff" + secret + "\r\n"} {
		key := newKey(t, saved)
		require.Equal(t, "2asXdrdr5ko6cwKLV3NoSK", key.Mask(0))
		require.Equal(t, "0sg0eMghRLQP3gJS2nGDHk", key.Mask(-1))
		require.Equal(t, "33H2yNTBJgyf7Cr0WXDj68", key.Mask(893096233280383658))
	}
}

func TestTheDocumentedVectors(t *testing.T) {
	page, err := os.ReadFile("../docs/snowflake.md")
	require.NoError(t, err)
	vectors := regexp.MustCompile("\\| (-?\\d+) \\| `[0-9a-f]{32}` \\| `(\\w+)` \\|").FindAllStringSubmatch(string(page), -1)
	require.NotEmpty(t, vectors)
	for _, vector := range vectors {
		id, err := newKey(t, secret).Unmask(vector[2])
		require.NoError(t, err)
		require.Equal(t, vector[1], fmt.Sprint(id))
	}
}

func TestRoundTrip(t *testing.T) {
	key := newKey(t, secret)
	random := rand.New(rand.NewPCG(1, 2))
	ids := []int64{0, 1, -1, math.MinInt64, math.MaxInt64}
	for range 2000 {
		ids = append(ids, int64(random.Uint64()))
	}
	for _, id := range ids {
		masked := key.Mask(id)
		require.Regexp(t, "^[0-9a-zA-Z]{22}$", masked)
		back, err := key.Unmask(masked)
		require.NoError(t, err)
		require.Equal(t, id, back)
	}
}

func TestOrderIsHidden(t *testing.T) {
	key := newKey(t, secret)
	rises := 0
	for id := range int64(2000) {
		if key.Mask(id) < key.Mask(id+1) {
			rises++
		}
	}
	require.InDelta(t, 1000, rises, 100)
}

func TestOtherStringsAreRefused(t *testing.T) {
	key := newKey(t, secret)
	var id int64
	for key.Mask(id)[0] != '0' {
		id++
	}
	good := key.Mask(id)
	for _, bad := range []string{
		"", good[1:], good + "0", "+" + good[1:], "-" + good[1:], "1" + good[1:], strings.ToLower(good),
		strings.Repeat("Z", mask.Length), good[:21] + "/", newKey(t, secret+"x").Mask(id),
	} {
		_, err := key.Unmask(bad)
		require.ErrorIs(t, err, mask.ErrInvalid, bad)
	}
}

func TestShortKeyIsRefusedWithoutShowingIt(t *testing.T) {
	_, err := mask.NewKey("hunter2          ")
	require.ErrorContains(t, err, "openssl rand")
	require.NotContains(t, err.Error(), "hunter2")
}
