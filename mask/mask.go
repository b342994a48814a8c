// Package mask turns IDs into strings that show neither their order nor how many there are, and back.
//
// Masking is not access control. Anyone who has a masked ID can present it, so check permissions as you would
// for the ID itself.
package mask

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"strings"
)

// Length is the length of every masked ID. Its characters are 0-9, a-z and A-Z.
const Length = 22

const (
	minKeyLength = 16
	base         = 62
	keyPurpose   = "idalloc mask v1"
)

// ErrInvalid means that a string was not made by [Key.Mask] with this key.
var ErrInvalid = errors.New("not an ID masked with this key")

// Key masks and unmasks IDs. It is safe for concurrent use.
//
// A masked ID is one AES-256 block, eight zero bytes and then the ID in big-endian order, written in base 62.
// The zeros are how a typo or a wrong key is noticed. docs/snowflake.md has each step, with test vectors.
type Key struct {
	block cipher.Block
}

// NewKey derives a key, with HKDF-SHA256, from a secret of at least 16 characters such as the output of
// "openssl rand -hex 32". White space around the secret is ignored, so a file's content can be passed as it is.
func NewKey(secret string) (*Key, error) {
	secret = strings.TrimSpace(strings.TrimPrefix(secret, "\ufeff"))
	if len(secret) < minKeyLength {
		return nil, fmt.Errorf("the mask key is shorter than %d characters: make one with `openssl rand -hex 32`", minKeyLength)
	}
	derived, err := hkdf.Key(sha256.New, []byte(secret), nil, keyPurpose, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived)
	if err != nil {
		return nil, err
	}
	return &Key{block: block}, nil
}

// Mask returns the masked form of any ID. The same key and ID always give the same string.
func (k *Key) Mask(id int64) string {
	var block [aes.BlockSize]byte
	binary.BigEndian.PutUint64(block[8:], uint64(id))
	k.block.Encrypt(block[:], block[:])
	digits := new(big.Int).SetBytes(block[:]).Text(base)
	return strings.Repeat("0", Length-len(digits)) + digits
}

// Unmask is the inverse of [Key.Mask]. For any other string it returns an error that wraps [ErrInvalid].
func (k *Key) Unmask(masked string) (int64, error) {
	if len(masked) != Length {
		return 0, fmt.Errorf("%w: a masked ID has %d letters and digits", ErrInvalid, Length)
	}
	// SetString would take a sign, which would give one ID two spellings.
	if n, ok := new(big.Int).SetString(masked, base); ok && masked[0] >= '0' && n.BitLen() <= 8*aes.BlockSize {
		block := n.FillBytes(make([]byte, aes.BlockSize))
		k.block.Decrypt(block, block)
		if binary.BigEndian.Uint64(block) == 0 {
			return int64(binary.BigEndian.Uint64(block[8:])), nil
		}
	}
	return 0, fmt.Errorf("%w: check the key, the spelling and the letter case", ErrInvalid)
}
