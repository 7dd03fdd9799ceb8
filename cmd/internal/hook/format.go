package hook

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// otherEvents are those of Claude Code and Codex at which silence lets no call through.
const otherEvents = `PostToolUse PostToolUseFailure PostToolBatch Notification UserPromptSubmit UserPromptExpansion
	SessionStart SessionEnd Stop StopFailure Interrupt SubagentStart SubagentStop PreCompact PostCompact PreModelSwitch
	PostModelSwitch PermissionRequest PermissionDenied Setup TeammateIdle TaskCreated TaskCompleted Elicitation
	ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged FileChanged
	DirectoryAdded MessageDisplay`

// foreignTools are other agents' main tools, hemi's among them. Such an agent may take any answer but exit 2 for a yes.
const foreignTools = `bash shell Shell run_shell_command run_command run_terminal_cmd execute_command read view write
	edit multiedit replace fetch read_file list_files search_files write_file edit_file fetch_url errand sift`

func oneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// checkFormat refuses an event from another agent, which would not understand the host's answer.
func (h Host) checkFormat(event Event) error {
	const hosts = "the hook serves only Claude Code and Codex"
	switch {
	case event.Name == "":
		return errors.New("the hook event has no hook_event_name; " + hosts)
	case oneOf(event.Name, otherEvents):
		return nil
	case event.Name != BeforeTool:
		return fmt.Errorf("hemi does not answer the event %.60q; %s, at %s", event.Name, hosts, BeforeTool)
	case event.Tool == "":
		return errors.New("the hook event has no tool_name")
	case oneOf(event.Tool, foreignTools):
		return fmt.Errorf("%s is another agent's tool; %s", event.Tool, hosts)
	case h == Claude && event.Turn != "":
		return errors.New("the event is in Codex's format; use hemi hook codex")
	}
	return nil
}
