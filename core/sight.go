package core

// Version is one state of something that a call can replace, such as a file.
type Version struct {
	// Name is the same for every version, as an absolute path is.
	Name string `json:"name"`
	// Digest differs whenever the content does.
	Digest string `json:"digest"`
}

// Sight is a part of a [Version] that a call showed to the right, or that the right wrote itself.
type Sight struct {
	Version
	// From and To bound the part, counting from 0 in any unit that the tool keeps to. To is just past it.
	From int64 `json:"from,omitempty"`
	To   int64 `json:"to,omitempty"`
	// Last says that nothing follows the part.
	Last bool `json:"last,omitempty"`
	// Edited, if set, is the digest of the version from which the right's own edit made this one.
	// The right then knows all of this version if it knew all of that, and no part is given.
	Edited string `json:"edited,omitempty"`
}
