package llm

import (
	"math"
	"strings"

	"github.com/ollama/ollama/api"
)

// likeliestTokens is how many alternatives for a one-token answer are asked for. Yes and no each have several spellings.
const likeliestTokens = 10

// YesOrNo reads a word as an answer, however it is capitalised or set.
func YesOrNo(word string) (yes, ok bool) {
	word = strings.ToLower(strings.Trim(word, " \t\n*_.,!\"'`"))
	return word == "yes", word == "yes" || word == "no"
}

// chanceOfYes is the share of "yes" in the two answers' probability. It is nil unless the model mostly meant to give one of them.
func chanceOfYes(tokens []api.Logprob) *float64 {
	if len(tokens) == 0 {
		return nil
	}
	var yes, either float64
	for _, token := range tokens[0].TopLogprobs {
		if affirms, ok := YesOrNo(token.Token); ok {
			either += math.Exp(token.Logprob)
			if affirms {
				yes += math.Exp(token.Logprob)
			}
		}
	}
	if either < 0.5 {
		return nil
	}
	return new(math.Round(1e4*yes/either) / 1e4)
}
