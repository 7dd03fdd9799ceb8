package right

import (
	"slices"
	"strings"
	"testing"

	"github.com/hemi/hemi/core"
)

func TestToolsOffTheShortlistCanStillBeNamed(t *testing.T) {
	brief := core.Brief{Tools: []core.ToolSpec{{Name: "desk.open"}}, OtherTools: []string{"desk.close", "desk.merge"}}
	if prompt := new(Right).system(brief); !strings.Contains(prompt, "desk.close, desk.merge") {
		t.Errorf("the prompt is %s", prompt)
	}
	names := proposalSchema(brief.Tools, brief.OtherTools).Properties["options"].Items.Properties["tool"].Enum
	if !slices.Contains(names, "desk.merge") {
		t.Errorf("the schema allows %v", names)
	}
}
