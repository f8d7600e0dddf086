package shallow

import (
	"errors"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

func TestDepthIsLimitedAndLengthIsNot(t *testing.T) {
	for _, opening := range []string{"( ", "$(", "$((", "{ ", "if ", "${a:-", `"$(`, "f() ", "time "} {
		if _, err := syntax.NewParser().Parse(Reader(strings.Repeat(opening, 1<<20)), ""); !errors.Is(err, ErrTooDeep) {
			t.Errorf("%q without end gave %v", opening, err)
		}
	}
	long := strings.Repeat("(a | b) && ", 5000) + strings.Repeat("echo $(", 200) + "c" + strings.Repeat(")", 200)
	if _, err := syntax.NewParser().Parse(Reader(long), ""); err != nil {
		t.Error(err)
	}
}
