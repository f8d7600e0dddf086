package term

import "testing"

func TestWrappingKeepsAFlagWhole(t *testing.T) {
	for text, want := range map[string]string{
		"or try another --until.":     "  or try another\n  --until.\n",
		"one\ntwo":                    "  one\n  two\n",
		"see abcdefghijklmnopqrstuvw": "  see\n  abcdefghijklmnopqrst\n  uvw\n",
	} {
		p := page{width: 22}
		p.hang(2, "  ", text)
		if p.String() != want {
			t.Errorf("%q became %q", text, p.String())
		}
	}
}
