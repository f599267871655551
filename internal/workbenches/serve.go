package workbenches

import (
	"cmp"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

// inlineTypes are those that a browser shows without running anything in them.
var inlineTypes = []string{
	"text/plain", "text/markdown", "text/csv", "application/json", "application/pdf",
	"image/png", "image/jpeg", "image/gif", "image/webp", "video/mp4", "video/webm", "audio/mpeg",
}

// ServeFile answers with a file that a run returned, or one range of it, so that nothing in it runs in a browser.
func ServeFile(w http.ResponseWriter, r *http.Request, name, mediaType string, content io.ReadSeeker) {
	mediaType, declared, err := mime.ParseMediaType(mediaType)
	if err != nil {
		mediaType = "application/octet-stream"
	}
	header, disposition := w.Header(), "attachment"
	if slices.Contains(inlineTypes, mediaType) {
		disposition = "inline"
	}
	header.Set("Content-Type", mediaType)
	if disposition == "inline" && strings.HasPrefix(mediaType, "text/") { // or a browser would guess at an older encoding
		header.Set("Content-Type", mime.FormatMediaType(mediaType, map[string]string{"charset": cmp.Or(declared["charset"], "utf-8")}))
	}
	header.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": path.Base(name)}))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	if mediaType == "application/pdf" { // browsers show no PDF in a sandbox
		header.Del("Content-Security-Policy")
	}
	if strings.Contains(r.Header.Get("Range"), ",") {
		r.Header.Del("Range") // each range could cost a request to the blob store
	}
	http.ServeContent(w, r, "", time.Time{}, content)
}
