// Package ondemand holds the four protocols that a person or an agent asks for: the cold
// critic, the cascade, the disagreement and the council.
//
// Each is a [Definition], which names the roles that a [Motion] needs. The caller casts them
// and holds the [Deliberation], which leaves a review in the clerk's result. A motion's text
// is never shortened: what does not fit is read in parts, or refused.
package ondemand
