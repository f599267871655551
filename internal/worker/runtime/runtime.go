// Package runtime is where a run's processes execute. A [Box] is the run's folders on the worker's disk,
// and a [Runtime] decides what a process in it can see and reach. Its subpackages are the runtimes.
//
// The contract, which package runtimetest checks for each of them:
//   - A process starts in the workspace, with PATH, HOME, LANG and only the variables that it was given or its image sets.
//   - A stream that is a file, such as a socket, reaches it as that file.
//   - It finds each of its folders at [Box.Inside], and this program on its PATH as wbbot.
//   - It can reach the socket of [Box.Listen] and the address of [Box.OpenGateway].
//   - It ends, with all that it started, when its context ends or the worker dies.
//   - It can run in a box that another runtime has used, as when a patch is taken after a change of settings.
package runtime

import (
	"context"
	"io"
	"net"
)

// Runtime runs processes in boxes.
type Runtime interface {
	// Traits describes the runtime.
	Traits() Traits
	// Check tries the runtime. Its error says how to make it work.
	Check(ctx context.Context) error
	// Hides fails if a process could read one of the host's paths, although the runtime is meant to prevent that.
	Hides(paths ...string) error
	// SearchPath returns the folders in which a process finds programs.
	SearchPath() []string

	// Inside returns a folder's path as a process sees it.
	Inside(box *Box, folder Folder) string
	// OpenGateway opens the way from a process that speaks TCP to the worker.
	OpenGateway(box *Box) (Gateway, error)
	// Run runs a process to its end. An exit status other than zero is an [ExitError].
	Run(ctx context.Context, box *Box, p Process) error
}

// Traits is what others may know of a runtime.
type Traits struct {
	Description string // for wbbot doctor
	Sandboxed   bool   // a process has no effect outside its box
	MemoryBytes uint64 // what one run may use
	// Image is the ID of the image that a process runs in. It is empty on the worker's own system.
	Image string
	// Programs names all that is on the PATH of the image, if there is one.
	Programs []string
	// Overlays is set if the runtime also works from within a mount namespace of the worker's, where a box has overlays.
	Overlays bool
}

// Process is a program to run in a box's [Workspace].
type Process struct {
	Args               []string
	Env                []string // beyond PATH, HOME and LANG
	Path               []string // folders, as it sees them, that come before the system's on its PATH
	Writable, ReadOnly []Folder // all that it needs of the box; absent ones are left out
	Programs           []string // the host's files and folders that it also needs, read-only; see [Box.HostCommand]
	Socket             bool     // whether it needs what [Box.Listen] or [Box.OpenGateway] opened
	Stdin              io.Reader
	Stdout, Stderr     io.Writer
}

// Gateway is an address at which a process reaches the worker.
type Gateway struct {
	Listener net.Listener // the worker's end
	URL      string       // the process's end
	Wrapper  []string     // goes before the process's command
	Env      []string     // goes into its environment
	// IsProxy is set if the process has no other network, so that the gateway must also serve as its HTTP proxy.
	IsProxy bool
}
