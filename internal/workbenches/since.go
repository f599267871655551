package workbenches

// Since returns what a run has consumed after it stood at earlier.
func (u Usage) Since(earlier Usage) Usage { return u.beyond(earlier) }
