package supervisor

// RoleVariable names the variable that makes [Serve] the first process of a container. Its value is a role.
const RoleVariable = "WBBOT_SUPERVISOR"

// The roles of a supervisor in a container.
const (
	// RoleRun starts commands as an ordinary user, under the filter on system calls.
	RoleRun = "run"
	// RoleBuild starts them with all that the container has, which building an image needs.
	RoleBuild = "build"
)

// OrdinaryID is the user and the group that a confined process has where it would otherwise be root.
const OrdinaryID = 1000
