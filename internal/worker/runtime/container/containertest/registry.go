package containertest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Domain is the registry's name in references. Podman is told its address, so the name is never looked up.
const Domain = "registry.test"

// Registry serves images on loopback. It also stands in for Docker Hub.
type Registry struct {
	// Host is its address, which a worker's proxy must admit. It leads to loopback, by a
	// spelling that programs send through a proxy.
	Host string
	// Env makes podman use it.
	Env []string
	// Requests counts those that it has answered.
	Requests atomic.Int64

	t     testing.TB
	files sync.Map // by their paths
}

// NewRegistry serves until the test ends.
func NewRegistry(t testing.TB) *Registry {
	r := &Registry{t: t}
	r.Serve("/v2/", "{}")
	server := httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(server.Close)
	r.Host = fmt.Sprint("0.0.0.0:", server.Listener.Addr().(*net.TCPAddr).Port)
	settings, path := `unqualified-search-registries = ["docker.io"]`+"\n", filepath.Join(t.TempDir(), "registries.conf")
	for _, domain := range []string{Domain, "docker.io"} {
		settings += fmt.Sprintf("[[registry]]\nprefix = %q\nlocation = %q\ninsecure = true\n", domain, r.Host)
	}
	if err := os.WriteFile(path, []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	r.Env = append(Session(), "CONTAINERS_REGISTRIES_CONF="+path)
	return r
}

const manifestType = "application/vnd.oci.image.manifest.v1+json"

func (r *Registry) serve(w http.ResponseWriter, request *http.Request) {
	r.Requests.Add(1)
	content, found := r.files.Load(request.URL.Path)
	if !found {
		http.Error(w, `{"errors": [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]}`, http.StatusNotFound)
		return
	}
	if strings.Contains(request.URL.Path, "/manifests/") {
		w.Header().Set("Content-Type", manifestType)
	}
	fmt.Fprint(w, content)
}

// Serve offers any file.
func (r *Registry) Serve(path, content string) { r.files.Store(path, content) }

// Push offers [Busybox] as NAME:TAG, with variables as its ENV, and returns its digest.
func (r *Registry) Push(nameAndTag string, more Files, env ...string) string {
	type object = map[string]any
	name, tag, _ := strings.Cut(nameAndTag, ":")
	digest := func(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }
	blob := func(kind string, content []byte) object {
		r.Serve("/v2/"+name+"/blobs/"+digest(content), string(content))
		return object{"mediaType": "application/vnd.oci.image." + kind, "digest": digest(content), "size": len(content)}
	}
	layer := Busybox(r.t, more)
	config, _ := json.Marshal(object{ // plain values always encode
		"os": "linux", "architecture": runtime.GOARCH, "config": object{"Env": env}, "history": []object{{}},
		"rootfs": object{"type": "layers", "diff_ids": []string{digest(layer)}},
	})
	manifest, _ := json.Marshal(object{"schemaVersion": 2, "mediaType": manifestType, "config": blob("config.v1+json", config), "layers": []object{blob("layer.v1.tar", layer)}})
	r.Serve("/v2/"+name+"/manifests/"+tag, string(manifest))
	r.Serve("/v2/"+name+"/manifests/"+digest(manifest), string(manifest))
	return digest(manifest)
}
