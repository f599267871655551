package collect

import (
	"archive/tar"
	"io"

	"wbbot/internal/workbenches"
)

// Pack writes the outcome as the tar that the engine takes. The box must not have changed since [Gather].
func (d *Draft) Pack(to io.Writer) error {
	summary, err := d.secrets.JSON(d.summary)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(to)
	for _, p := range append([]part{{workbenches.SummaryPath, summary}}, d.parts...) {
		if err := put(archive, p.path, p.content); err != nil {
			return err
		}
	}
	for _, f := range d.files {
		if err := archive.WriteHeader(&tar.Header{Name: f.path, Size: f.size}); err != nil {
			return err
		}
		if err := d.copy(archive, f); err != nil {
			return err
		}
	}
	return archive.Close()
}

// put leaves out a file that is empty.
func put(archive *tar.Writer, path string, content []byte) error {
	if len(content) == 0 {
		return nil
	}
	if err := archive.WriteHeader(&tar.Header{Name: path, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err := archive.Write(content)
	return err
}
