// Package rounding says how far a model's probabilities may be from adding up.
package rounding

// Slack is the most by which n probabilities can miss a sum of 1, if each was
// rounded to a hundredth. No server states a tolerance of its own.
func Slack(n int) float64 { return min(0.1, 0.005*float64(n)+0.001) }
