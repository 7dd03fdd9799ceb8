package schema

import (
	"slices"
	"strings"

	"github.com/hemi/hemi/providers/internal/spelling"
)

// synonyms are the names that different programs give to one argument, a group to a line.
var synonyms = []string{
	"path file_path file_name file target_file dir directory dir_path folder relative_path",
	"paths file_paths files",
	"old old_string old_str old_text old_content search find",
	"new new_string new_str new_text new_content replace replacement",
	"all replace_all global",
	"content contents text file_text data body note",
	"command cmd script code line",
	"pattern query q regex regexp search search_term keywords text",
	"glob include file_pattern",
	"offset start start_line line_start start_index",
	"limit count lines max_lines num_lines end_line",
	"url uri link address",
	"ask question",
}

// argumentHint returns "; did you mean NAME?" for the known name that a foreign or misspelt one stands for.
func argumentHint(name string, known []string) string {
	if len(name) > maxQuoted {
		return ""
	}
	for _, line := range synonyms {
		group := strings.Fields(line)
		inGroup := func(name string) bool {
			return slices.ContainsFunc(group, func(synonym string) bool { return spelling.Same(synonym, name) })
		}
		if !inGroup(name) {
			continue
		}
		if i := slices.IndexFunc(known, inGroup); i >= 0 {
			return "; did you mean " + known[i] + "?"
		}
	}
	return spelling.Hint(name, known)
}
