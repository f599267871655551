package gitproxy_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"wbbot/internal/engine/gitproxy"
	"wbbot/internal/workerapi"
)

func TestLFSKeepsCredentialsAndAddressesToItself(t *testing.T) {
	// An object's size says how the host treats it.
	const stored, overQuota, expired = 5, 6, 7
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.Header.Get("X-Ticket") != fmt.Sprint(stored) {
			w.WriteHeader(http.StatusForbidden)
		}
		fmt.Fprint(w, "hello")
	}))
	defer storage.Close()
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var batch struct{ Objects []workerapi.LFSObject }
		if _, password, _ := r.BasicAuth(); password != "token" {
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.URL.Path != "/app.git/info/lfs/objects/batch" || json.NewDecoder(r.Body).Decode(&batch) != nil {
			return
		} else if object := batch.Objects[0]; object.Size == overQuota {
			http.Error(w, `{"message": "The quota is used up."}`, http.StatusForbidden)
		} else {
			fmt.Fprintf(w, `{"objects": [{"oid": %q, "size": %d, "actions": {"download": {"href": "%s/?signature", "header": {"X-Ticket": "%[2]d"}}}}]}`,
				object.OID, object.Size, storage.URL)
		}
	}))
	defer host.Close()
	proxy, err := gitproxy.Open(t.Context(), gitproxy.Source{URL: host.URL + "/app.git", Username: "app", Password: "token"})
	if err != nil {
		t.Fatal(err)
	}
	engine := httptest.NewServer(proxy)
	defer engine.Close()

	oid := strings.Repeat("a", 64)
	for object, want := range map[workerapi.LFSObject]string{
		{OID: oid, Size: stored}:    "hello<nil>",
		{OID: oid, Size: overQuota}: host.Listener.Addr().String() + " answered 403 Forbidden: The quota is used up.",
		{OID: oid, Size: expired}:   storage.Listener.Addr().String() + " answered 403 Forbidden",
		{OID: "../a", Size: stored}: "this is no batch of LFS objects",
	} {
		var got strings.Builder
		err := workerapi.Remote{URL: engine.URL}.DownloadLFS(t.Context(), []workerapi.LFSObject{object}, func(_ string, content io.Reader) error {
			_, err := io.Copy(&got, content)
			return err
		})
		if fmt.Fprint(&got, err); got.String() != want {
			t.Errorf("%v: got %q, want %q", object, &got, want)
		}
	}
}
