package tools_test

import (
	"encoding/json"
	"testing"

	"github.com/hemi/hemi/providers/internal/scratch"
)

func TestTheSiftToolIsTerse(t *testing.T) {
	tool := scratch.Must(newBench(t, nil).Find(t.Context(), "sift"))
	if size := len(scratch.Must(json.Marshal(tool.Spec()))); size > 300 {
		t.Errorf("every request carries its %d bytes", size)
	}
}
