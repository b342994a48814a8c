// Command constant is the baseline of scripts/bench-serve: net/http with its
// defaults, and a handler that writes the same digits each time.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
)

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("url=http://%s\n", listener.Addr())
	body := []byte("1234567")
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })))
}
