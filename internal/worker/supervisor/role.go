package supervisor

// RoleVariable names the variable that gives [Serve] a role.
const RoleVariable = "WBBOT_SUPERVISOR"

// The roles of a supervisor that is the first process of its namespaces.
const (
	// RoleContainer starts commands as the user of [AccountVariable], without capabilities and under the filter on system calls.
	RoleContainer = "container"
	// RoleOffline is for new network and mount namespaces. It brings up loopback, and leaves only the folders of [WritableVariable] writable.
	RoleOffline = "offline"
)

// AccountVariable names the variable that holds UID:GID.
const AccountVariable = "WBBOT_ACCOUNT"

// WritableVariable names the variable that holds a list of folders, as in PATH.
const WritableVariable = "WBBOT_WRITABLE"
