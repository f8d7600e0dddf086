package configs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Guess returns `; did you mean "right"?` for the choice nearest to wrong, or "" if none is near.
func Guess(wrong string, choices []string) string {
	if right := nearest(wrong, choices); right != "" {
		return fmt.Sprintf("; did you mean %q?", right)
	}
	return ""
}

func nearest(wrong string, choices []string) string {
	wrong = strings.ToLower(wrong)
	best, least := "", max(2, len(wrong)/3)+1
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(wrong, strings.ToLower(choice))
		if len(wrong) >= 3 && strings.Contains(choice, wrong) {
			distance = min(distance, 2) // a part of a longer name, such as "budget"
		}
		if distance < least {
			best, least = choice, distance
		}
	}
	return best
}

func oneOf(key, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return &keyError{key, fmt.Sprintf("is %q, and must be one of %s%s", value, strings.Join(choices, ", "), Guess(value, choices))}
}
