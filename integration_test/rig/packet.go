package rig

import "io"

// ReadPacket returns one packet of MySQL's protocol with its header: three bytes of length, and a sequence number.
func ReadPacket(from io.Reader) ([]byte, error) {
	header := make([]byte, 4)
	if _, err := io.ReadFull(from, header); err != nil {
		return nil, err
	}
	payload := make([]byte, int(header[0])|int(header[1])<<8|int(header[2])<<16)
	_, err := io.ReadFull(from, payload)
	return append(header, payload...), err
}
