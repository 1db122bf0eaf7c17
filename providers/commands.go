package providers

// Spec Kit and OpenSpec install their commands under names that no one rule gives.
const specKit, openSpec = "speckit", "opsx"

// flatCommand is for OpenCode and Pi.
func flatCommand(namespace, name string) string {
	if namespace == specKit {
		return "/" + namespace + "." + name
	}
	return "/" + flat(namespace, name)
}
