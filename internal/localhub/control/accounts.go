package control

// SetUserType overrides an account's type, which is "Bot" for a login that ends in [bot], else "User".
func (h *Hub) SetUserType(login, kind string) {
	defer h.lock()()
	h.state.Account(login).Kind = kind
}

// AddMember makes a person a member of an organization. That gives no role in its repositories.
func (h *Hub) AddMember(org, login string) {
	defer h.lock()()
	h.state.AddMember(org, login)
}

// RenameAccount gives an account another login. Its repositories move with it, and anyone may then take the old login.
func (h *Hub) RenameAccount(login, newLogin string) error {
	defer h.lock()()
	return h.state.RenameAccount(login, newLogin)
}
