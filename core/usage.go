package core

// Usage counts what models were asked to do.
type Usage struct {
	Requests     int `json:"requests"`
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// Cost is in US dollars, and zero where it is not known.
	Cost float64 `json:"cost"`
}

// Add returns the sum of u and other.
func (u Usage) Add(other Usage) Usage {
	return Usage{
		u.Requests + other.Requests, u.InputTokens + other.InputTokens,
		u.OutputTokens + other.OutputTokens, u.Cost + other.Cost,
	}
}
