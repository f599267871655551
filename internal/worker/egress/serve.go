package egress

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync"

	"golang.org/x/net/netutil"
)

const maxConnections = 256

// Serve answers a box's processes until ctx ends. It returns once the requests under way have ended too.
func Serve(ctx context.Context, listener net.Listener, handle http.HandlerFunc) {
	var serving sync.RWMutex
	server := &http.Server{
		ErrorLog: log.New(io.Discard, "", 0), BaseContext: func(net.Listener) context.Context { return ctx },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			serving.RLock()
			defer serving.RUnlock()
			if ctx.Err() == nil {
				handle(w, r)
			}
		}),
	}
	var accepting sync.WaitGroup
	accepting.Go(func() { _ = server.Serve(netutil.LimitListener(listener, maxConnections)) })
	<-ctx.Done()
	_ = server.Close()
	accepting.Wait()
	serving.Lock()
	defer serving.Unlock()
}
