package redact

import "testing"

func TestExcerpts(t *testing.T) {
	const text = " \x1b[31mcd web\x1b[0m &&\r\n\tDB_PASSWORD=hunter2  make\x00\xff test\n"
	for _, c := range [][2]string{
		{Line(text, 100), "cd web && DB_PASSWORD=[redacted] make \uFFFD test"},
		{Lines(text, 100), "cd web &&\n\tDB_PASSWORD=[redacted]  make \uFFFD test"},
		{Lines(text, 38), "cd web &&\n\tDB_PASSWORD=[redacted] …"},
		{Clip("naïve\nwords", 8), "naïve w…"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
