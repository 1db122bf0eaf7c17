package e2e

import (
	"testing"

	"amux/e2e/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
