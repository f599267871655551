// Package spelling finds what someone probably meant to type.
package spelling

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word closest to typed, and whether it is close
// enough to be a slip of the fingers rather than another word.
func Nearest(typed string, known []string) (nearest string, isClose bool) {
	const longest = 200 // distance is quadratic, and no name is longer
	typed = strings.ToLower(typed[:min(len(typed), longest)])
	best := -1
	for _, word := range known {
		lower := strings.ToLower(word)
		distance := levenshtein.ComputeDistance(typed, lower)
		if slip := isSlip(typed, lower, distance); best < 0 || slip && !isClose || slip == isClose && distance < best {
			nearest, best, isClose = word, distance, slip
		}
	}
	return nearest, isClose
}

// isSlip is stricter with a short word, of which two edits would leave too little: "on" is no slip for "run".
func isSlip(typed, word string, distance int) bool {
	if len(word) > 4 {
		return distance <= max(2, len(word)/3)
	}
	letters := func(text string) string { return string(slices.Sorted(slices.Values([]rune(text)))) }
	return distance <= 1 || distance == 2 && letters(typed) == letters(word)
}
