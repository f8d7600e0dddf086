package redact

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"
)

// made is a secret of n characters from an alphabet. Secrets are put together as the tests run, so that no scanner takes this folder for a leak.
func made(alphabet string, n int) string {
	var out strings.Builder
	for i := range n {
		out.WriteByte(alphabet[(i*i*7+i*23+5)%len(alphabet)])
	}
	return out.String()
}

const (
	hexDigits = "0123456789abcdef0"
	capitals  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ23456"
	mixed     = "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0xLrU"
)

// examples returns the lines of a file in testdata, in which ⏎ is a line break.
func examples(t testing.TB, name string) (lines []string) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for row := range rows(string(text)) {
		lines = append(lines, strings.ReplaceAll(row[0], "⏎", "\n"))
	}
	return lines
}

// fillings are what each slot of a spelling must work for.
func fillings() map[string][]string {
	keys := []string{made(mixed, 25), made(hexDigits, 32), made(mixed, 20) + "-_" + made(mixed, 20)}
	odd := append([]string{"hunter22", "Tr0ub4dor!3"}, keys...)
	return map[string][]string{"‹key›": keys, "‹odd›": odd, "‹word›": append([]string{"swordfish"}, odd...), "‹phrase›": {"correct horse battery", "a;b&(c)#d"}}
}

func check(t *testing.T, text, want string) {
	t.Helper()
	if got := Text(text); got != want || Text(got) != got {
		t.Errorf("%q became %q, then %q; want %q", text, got, Text(got), want)
	}
}

func TestSpellingsOfASecret(t *testing.T) {
	for _, spelling := range examples(t, "spellings.txt") {
		if !strings.Contains(spelling, "‹") {
			t.Errorf("%q has no place for a secret", spelling)
		}
		for slot, secrets := range fillings() {
			for _, secret := range secrets {
				if strings.Contains(spelling, slot) {
					check(t, strings.ReplaceAll(spelling, slot, secret), strings.ReplaceAll(spelling, slot, Marker))
				}
			}
		}
	}
}

func TestADiffHidesNoSecretBehindItsSigns(t *testing.T) {
	for _, spelling := range examples(t, "spellings.txt") {
		for slot, secrets := range fillings() {
			for _, sign := range []string{"+", "-", " "} {
				diff := "@@ -1 +1 @@\n" + sign + strings.ReplaceAll(strings.ReplaceAll(spelling, slot, secrets[0]), "\n", "\n"+sign) + "\n"
				if strings.Contains(spelling, slot) && !strings.ContainsAny(spelling[:1], "+-") && strings.Contains(Text(diff), secrets[0]) {
					t.Errorf("%q became %q", diff, Text(diff))
				}
			}
		}
	}
}

func TestAPasswordGoesWholeWithItsSigns(t *testing.T) {
	for _, c := range [][3]string{
		{"postgres://app:", "p@ss!word", "@db/shop"}, {"postgres://app:", "ab/" + made(mixed, 20), "@db/x"},
		{"A=1\nDB_PASSWORD=", "a&b;c(d)e", "\nB=2"}, {"run --password ", `ab\!cd\;e`, "; next"}, {`password = "`, `a\"b`, `"`},
		{"password: ", "MySuperSecret", ""}, {"POSTGRES_PASSWORD=", "postgres", " up"}, {`{"password": "`, "Pa$$w0rd", `"}`},
	} {
		check(t, c[0]+c[1]+c[2], c[0]+Marker+c[2])
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range examples(t, "ordinary.txt") {
		check(t, text, text)
	}
}

func TestShapesNeedNoName(t *testing.T) {
	secrets := []string{
		"AKIA" + made(capitals, 16), "SK" + made(hexDigits, 32), "dapi" + made(hexDigits, 32), "abc8Q~" + made(mixed, 34), "123456789:AA" + made(mixed, 33),
		"eyJ" + made(mixed, 20) + ".eyJ" + made(mixed, 30) + "." + made(mixed, 43), "SG." + made(mixed, 22) + "." + made(mixed, 43),
		made(mixed, 14) + ".atlasv1." + made(mixed, 64), made(hexDigits, 32) + "-us12", "AGE-SECRET-KEY-" + made(capitals, 59),
	}
	for prefix := range strings.FieldsSeq(`sk-ant-api03- sk-proj- sk- ghp_ github_pat_ glpat- glrt- xoxb-12- hf_ npm_ pypi- AIza ya29. sk_live_ whsec_ shpat_
		dop_v1_ hvs. dp.pt. lin_api_ ntn_ PMAK- pplx- sntryu_ glsa_ pscale_pw_ ATATT3 sha256~ dckr_pat_ sq0atp- ops_eyJ LS0tLS1CRUdJTi`) {
		secrets = append(secrets, prefix+made(mixed, 48))
	}
	for _, secret := range secrets {
		for _, place := range []string{"@", "it failed (@), twice", `{"a":"one\n@"}`, "x=@&y=2"} {
			check(t, strings.Replace(place, "@", secret, 1), strings.Replace(place, "@", Marker, 1))
		}
	}
}

func TestPrivateKeys(t *testing.T) {
	fill := strings.NewReplacer("BEGIN", "-----BEGIN RSA PRIVATE"+" KEY-----", "END", "-----END RSA PRIVATE"+" KEY-----", "LINE", made(mixed+"+/x", 64), "@", Marker)
	for text, want := range map[string]string{
		"a BEGIN\nLINE\nLINE\nQk9==\nEND b":                                  "a @ b",
		"BEGIN\nMIIE\nEND next":                                              "@ next",
		"+BEGIN\r\n+LINE\r\n+Qk9=\r\n+END\r\n+next()":                        "+@\r\n+next()",
		`{"pem": "BEGIN\nLINE\nLINE\nEND\n", "n": 1}`:                        `{"pem": "@\n", "n": 1}`,
		"BEGIN LINE LINE END":                                                "@",
		"BEGIN\nProc-Type: 4,ENCRYPTED\nDEK-Info: DES,0A1B\n\nLINE\nEND":     "@",
		"BEGIN\nLINE\nLINE\nand the rest was cut":                            "@\nand the rest was cut",
		"k := \"BEGIN\\n\" +\n\"LINE\\n\" +\n\"Qk9=\\n\" +\n\"END\"":         "k := \"@\\n\" +\n\"@\\n\" +\n\"@\\n\" +\n\"@\"",
		"if has(pem, \"BEGIN\") {\n\tdropAllTables()\n}":                     "",
		"has(pem, \"BEGIN\")\nBEGIN\nLINE\nEND":                              "has(pem, \"BEGIN\")\n@",
		"trim(pem, \"BEGIN\")\ndropAllTables()\ntrim(pem, \"END\")":          "",
		"It starts with BEGIN and then has many lines, of which END is last": "",
	} {
		if want == "" {
			want = text
		}
		check(t, fill.Replace(text), fill.Replace(want))
	}
}

func parses(command string) bool {
	_, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	return err == nil
}

// Whatever is put together from the examples, it is redacted at once, and what parsed still does.
func TestRedactionKeepsStructure(t *testing.T) {
	lines := append(examples(t, "spellings.txt"), examples(t, "ordinary.txt")...)
	fill := strings.NewReplacer("‹key›", made(mixed, 30), "‹odd›", "hunter22", "‹word›", "swordfish", "‹phrase›", "two words")
	var commands []string
	for i := range lines {
		lines[i] = fill.Replace(lines[i])
		if parses(lines[i]) && !strings.Contains(lines[i], "#") {
			commands = append(commands, lines[i])
		}
		if text, _ := json.Marshal(lines[i]); !json.Valid([]byte(Text(string(text)))) {
			t.Errorf("%s became %s", text, Text(string(text)))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		join := rapid.SampledFrom([]string{" ", "\n", ";", " && ", "|"}).Draw(t, "join")
		command := strings.Join(rapid.SliceOfN(rapid.SampledFrom(commands), 1, 4).Draw(t, "commands"), join)
		if got := Text(command); parses(command) && !parses(got) {
			t.Errorf("%q became %q, which does not parse", command, got)
		}
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 1, 4).Draw(t, "lines"), "")
		if once := Text(text[:rapid.IntRange(0, len(text)).Draw(t, "cut")]); Text(once) != once {
			t.Errorf("%q became %q", once, Text(once))
		}
	})
}

func TestEveryPatternCompilesAndHasAGrade(t *testing.T) {
	for row := range rows(shapesTable + leadsTable) {
		if len(row) != 3 || !slices.Contains([]grade{anyLiteral, word, odd, random}, grade(row[1])) || pattern(row[2])().NumSubexp() > 1 {
			t.Errorf("the row %q needs hints, a grade, and a pattern with one group at most", row)
		}
	}
}

func BenchmarkText(b *testing.B) {
	const plain = "cd web && go test ./internal/orders/... -run TestTotals -count 1 | tail -20\nThe totals are still wrong after the merge; look at the rounding in cart.go.\n"
	for name, text := range map[string]string{"plain": strings.Repeat(plain, 20), "hinted": strings.Join(examples(b, "ordinary.txt"), "\n")} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			Text(text)
			for b.Loop() {
				Text(text)
			}
		})
	}
}
