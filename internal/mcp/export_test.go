package mcp

import "time"

// SetPulse spares tests the half minute between signs of life.
func (s *Server) SetPulse(every time.Duration) { s.pulse = every }
