package core

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/hemi/hemi/core/internal/clip"
)

// QuestionSource is followed by a claim's number, a colon and a source's number.
const QuestionSource = "source:"

const (
	// lookupPatience is the longest that lookups may hold up an answer.
	lookupPatience  = 6 * time.Second
	sourcesPerClaim = 3
	sourceTextLimit = 700
)

// Lookup finds sources for claims. Search is called from several goroutines,
// and returns when its context ends.
type Lookup interface {
	Search(ctx context.Context, query string) ([]Source, error)
}

// Source is a passage that a [Lookup] found.
type Source struct {
	Title string `json:"title"`
	URL   string `json:"url"`
	Text  string `json:"text"`
}

// Finding is what the sources made of a claim.
type Finding string

// The findings.
const (
	FindingSupported    Finding = "supported"
	FindingContradicted Finding = "contradicted"
	FindingNotFound     Finding = "not_found"
	FindingLookupFailed Finding = "lookup_failed"
)

// lookUp searches for the claims that have a query, side by side. It marks each
// as not found, or failed, until a source proves to bear on it.
func (l *loop) lookUp(ctx context.Context, claims []Claim) [][]Source {
	sources := make([][]Source, len(claims))
	if l.Lookup == nil {
		return sources
	}
	// A query is a web request in the right's words, and these need a person while the flag is up.
	if l.flagged() {
		l.notice("Claims were not looked up, because output in this conversation is flagged as an injection.")
		return sources
	}
	ctx, cancel := context.WithTimeout(ctx, lookupPatience)
	defer cancel()
	var searches sync.WaitGroup
	for i := range claims {
		claim := &claims[i]
		if claim.Query == "" {
			continue
		}
		searches.Go(func() {
			var found []Source
			err := Contain(func() (err error) {
				found, err = l.Lookup.Search(ctx, claim.Query)
				return err
			})
			if claim.Finding = FindingNotFound; err != nil {
				claim.Finding = FindingLookupFailed
				l.post("A lookup failed: " + err.Error())
				return
			}
			for _, source := range found[:min(len(found), sourcesPerClaim)] {
				source.Text = clip.Middle(source.Text, sourceTextLimit)
				sources[i] = append(sources[i], source)
			}
		})
	}
	searches.Wait()
	return sources
}

func describeSources(sources []Source) string {
	var text strings.Builder
	for _, source := range sources {
		fmt.Fprintf(&text, "\nSource (%s): %s", source.Title, source.Text)
	}
	return text.String()
}

func sourceID(claim, source int) string { return fmt.Sprintf("%s%d:%d", QuestionSource, claim, source) }

// sourceQuestions ask which sources speak to a claim at all, so that a link is
// only ever shown for a page that bears on it.
func sourceQuestions(n int, claim Claim, sources []Source) (questions Questions) {
	for i := range sources {
		questions = append(questions, Question{
			ID: sourceID(n, i+1), Kind: KindYesNo,
			Instructions: "Does this source say enough to show whether the statement is true or false?\nStatement: " +
				claim.Text + describeSources(sources[i:i+1]),
		})
	}
	return questions
}

// cite gives a judged claim the source that bears on it most, if any does.
func (c *Claim) cite(n int, sources []Source, reading Reading) {
	best := 0.0
	for i := range sources {
		if p := reading.Answers[sourceID(n, i+1)].P; p >= relevanceThreshold && p > best {
			best, c.Source, c.Finding = p, &sources[i], FindingContradicted
			if c.Holds {
				c.Finding = FindingSupported
			}
		}
	}
}
