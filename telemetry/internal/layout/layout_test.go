package layout

import (
	"fmt"
	"strings"
	"testing"
)

func TestTestsAreLearntFromPaths(t *testing.T) {
	for _, c := range []struct{ edited, tracked, want string }{
		{"cart/a.go cart/b.go go.mod README.md", "cart/a.go cart/a_test.go", "[.go] {[*_test.go] true}"},
		{"shop/a.py", "shop/a.py tests/test_a.py tests/test_b.py tests/conftest.py", "[.py] {[test_*.py tests/] false}"},
		{"ui/A.vue", "ui/A.vue ui/A.spec.ts tools/a_test.go", "[.vue] {[*.spec.ts] true}"},
		{"src/main/A.java", "src/main/A.java src/test/ATest.java", "[.java] {[*Test.java] false}"},
		{"a.sh .env", "a.sh", "[.sh] {[] false}"},
	} {
		kinds := Kinds(strings.Fields(c.edited))
		if got := fmt.Sprint(kinds, TestsOf(kinds, strings.Fields(c.tracked))); got != c.want {
			t.Errorf("%s gives %s", c.tracked, got)
		}
	}
}

func TestHomeHoldsMostFiles(t *testing.T) {
	for files, want := range map[string]string{"a/b/1 a/b/2 a/b/c/3 a/b/4 x/5": "a/b/", "a/b/1 a/c/2": "a/", "a/1 2": "", "": ""} {
		if got := Home(strings.Fields(files)); got != want {
			t.Errorf("%s gives %q", files, got)
		}
	}
}
