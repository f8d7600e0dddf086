package tasks

import (
	"slices"
	"strings"

	"dissonance/telemetry/internal/check/shell"
)

// readMake reads plain rules and variables. It follows no include, and takes every branch of a condition.
func readMake(_, text string) (found []Task) {
	lines := strings.Split(strings.ReplaceAll(text, "\\\n", " "), "\n")
	vars := makeVariables(lines)
	var current []int
	for _, line := range lines {
		if recipe, ok := strings.CutPrefix(line, "\t"); ok {
			for _, i := range current {
				found[i].addRecipe(vars.expand(recipe, 0))
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		line, recipe, _ := strings.Cut(line, ";")
		targets, needs, rule := strings.Cut(line, ":")
		if !rule || strings.Contains(line, "=") {
			continue
		}
		current = nil
		for name := range strings.FieldsSeq(vars.expand(targets, 0)) {
			if strings.Contains(name, shell.Unknown) || strings.Contains(name, "%") || name[0] == '.' && !strings.Contains(name, "/") {
				continue
			}
			i := slices.IndexFunc(found, func(t Task) bool { return t.Name == name })
			if goal := vars[".DEFAULT_GOAL"]; i < 0 {
				i, found = len(found), append(found, Task{Runner: "make", Name: name, first: goal == name || goal == "" && len(found) == 0})
			}
			found[i].Needs = append(found[i].Needs, strings.Fields(strings.ReplaceAll(strings.TrimPrefix(vars.expand(needs, 0), ":"), "|", ""))...)
			found[i].addRecipe(vars.expand(recipe, 0))
			current = append(current, i)
		}
	}
	return found
}

func (t *Task) addRecipe(line string) {
	line = strings.TrimLeft(line, "@-+ \t")
	if line != "" && line[0] != '#' {
		t.Body = append(t.Body, line)
	}
}

type variables map[string]string

func makeVariables(lines []string) variables {
	vars := variables{"MAKE": "make"}
	for _, line := range lines {
		line, _, _ = strings.Cut(line, "#")
		left, value, ok := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		name, value := strings.TrimRight(left, " \t:?+!"), strings.TrimSpace(value)
		switch {
		case !ok || strings.ContainsAny(name, " \t:"):
		case strings.HasSuffix(left, "+"):
			vars[name] += " " + value
		case strings.HasSuffix(left, "!"):
			vars[name] = shell.Unknown
		default:
			vars[name] = value
		}
	}
	return vars
}

// expand fills in variables. One that is not set is empty, as in make, and a long one, or what a function gives, is unknown.
func (vars variables) expand(text string, depth int) string {
	const deepest, longest, longestValue = 4, 4096, 256
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found || rest == "" {
			return out.String()
		}
		name, after := reference(rest)
		text = after
		switch {
		case name == "$":
			out.WriteString("$")
		case strings.HasPrefix(name, "info ") || strings.HasPrefix(name, "warning "):
		case strings.ContainsAny(name, " $:@<^*?") || depth == deepest || out.Len() > longest || len(vars[name]) > longestValue:
			out.WriteString(shell.Unknown)
		case vars[name] != "":
			out.WriteString(vars.expand(vars[name], depth+1))
		}
	}
}

// reference splits what follows a dollar sign into the name that it refers to and the rest.
func reference(text string) (name, rest string) {
	open := 0
	for i, r := range text {
		switch r {
		case '(', '{':
			open++
		case ')', '}':
			open--
		}
		if open <= 0 && i == 0 {
			return text[:1], text[1:]
		} else if open == 0 {
			return text[1:i], text[i+1:]
		}
	}
	return "?", ""
}

// readJust reads recipes, their dependencies and their aliases.
func readJust(_, text string) (found []Task) {
	aliases, inRecipe := map[string][]string{}, false
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", " "), "\n") {
		head, needs, recipe := strings.Cut(line, ":")
		switch words := strings.Fields(line); {
		case len(words) == 0 || line[0] == '#' || line[0] == '[':
		case line[0] == ' ' || line[0] == '\t':
			if inRecipe {
				found[len(found)-1].addRecipe(untemplated(line))
			}
		case len(words) == 4 && words[0] == "alias":
			aliases[words[3]], inRecipe = append(aliases[words[3]], words[1]), false
		default:
			name := strings.Fields(strings.TrimPrefix(head, "@"))
			inRecipe = recipe && len(name) > 0 && !strings.Contains(line, ":=")
			if inRecipe {
				found = append(found, Task{Runner: "just", Name: name[0], Needs: justNeeds(needs), first: len(found) == 0})
			}
		}
	}
	for i, t := range found {
		found[i].names = aliases[t.Name]
	}
	return found
}

// justNeeds reads `a (b "argument") && c`.
func justNeeds(text string) (names []string) {
	text, _, _ = strings.Cut(text, "#")
	inCall := false
	for word := range strings.FieldsSeq(text) {
		if !inCall && word != "&&" {
			names = append(names, strings.Trim(word, "()"))
		}
		inCall = (inCall || word[0] == '(') && !strings.HasSuffix(word, ")")
	}
	return names
}
